// `scanlines encode` writes a test picture as a JPEG. `scanlines` turns a JPEG into a PPM.
// Both work one row at a time, from standard input to standard output.

#include <iostream>
#include <iterator>
#include <jpeg.wzc.hpp>
#include <vector>

namespace j = wzc::guest::jpeg;

constexpr unsigned channels = 3, max_side = 8192;

// libjpeg's error_exit must not return. Native hosts longjmp out of it; here it just throws.
class error_handler {
  using exit_function = j::fn<void(j::j_common_ptr)>;

 public:
  explicit error_handler(j::sandbox &jpeg)
      : manager(jpeg.alloc<j::jpeg_error_mgr>()),
        on_error_(jpeg.callback<exit_function>([](j::j_common_ptr info) {
          int code = info->err->msg_code.in_range(0, j::JMSG_LASTMSGCODE - 1);
          throw std::runtime_error(
              code == j::JERR_NO_SOI ? "not a JPEG file" : "libjpeg error " + std::to_string(code));
        })) {
    jpeg.jpeg_std_error(manager);
    manager->error_exit = on_error_;
  }

  wzc::owned<j::library, j::jpeg_error_mgr> manager;

 private:
  wzc::callback<exit_function> on_error_;
};

static void decode(j::sandbox &jpeg, const error_handler &errors) {
  std::string file(std::istreambuf_iterator<char>(std::cin), {});
  auto input = jpeg.copy<uint8_t>(file);
  auto info = jpeg.alloc<j::jpeg_decompress_struct>();
  info->err = errors.manager;
  jpeg.jpeg_CreateDecompress(info, j::JPEG_LIB_VERSION, j::size_of<j::jpeg_decompress_struct>);
  jpeg.jpeg_mem_src(info, input, file.size());
  jpeg.jpeg_read_header(info, true).one_of(j::JPEG_HEADER_OK);
  info->out_color_space = j::JCS_RGB;
  jpeg.jpeg_start_decompress(info);

  size_t width = info->output_width.in_range(1, max_side);
  size_t height = info->output_height.in_range(1, max_side);
  std::vector<char> picture(width * height * channels);
  auto row = jpeg.alloc<j::JSAMPLE>(width * channels);
  auto rows = jpeg.alloc<j::JSAMPROW>();
  *rows = row;
  for (size_t y; (y = info->output_scanline.in_range(0, height)) < height;) {
    jpeg.jpeg_read_scanlines(info, rows, 1).one_of(1);
    row.unchecked_copy_to(&picture[y * row.size()], row.size());
  }
  jpeg.jpeg_destroy_decompress(info);
  std::cout << "P6\n" << width << ' ' << height << "\n255\n";
  std::cout.write(picture.data(), picture.size());
}

static void encode(j::sandbox &jpeg, const error_handler &errors) {
  constexpr unsigned width = 320, height = 200;
  auto info = jpeg.alloc<j::jpeg_compress_struct>();
  info->err = errors.manager;
  jpeg.jpeg_CreateCompress(info, j::JPEG_LIB_VERSION, j::size_of<j::jpeg_compress_struct>);
  auto output = jpeg.alloc<j::ptr<uint8_t>>();
  auto length = jpeg.alloc<j::ulong_t>();
  jpeg.jpeg_mem_dest(info, output, length);
  info->image_width = width;
  info->image_height = height;
  info->input_components = channels;
  info->in_color_space = j::JCS_RGB;
  jpeg.jpeg_set_defaults(info);
  jpeg.jpeg_start_compress(info, true);

  auto row = jpeg.alloc<j::JSAMPLE>(width * channels);
  auto rows = jpeg.alloc<j::JSAMPROW>();
  *rows = row;
  for (unsigned y = 0; y < height; y++) {
    for (unsigned i = 0; i < row.size(); i++) row[i] = i % channels * y + i / channels;
    jpeg.jpeg_write_scanlines(info, rows, 1).one_of(1);
  }
  jpeg.jpeg_finish_compress(info);
  size_t size = length[0].in_range(0, 1 << 20);
  std::cout.write(output[0].read().cast<char>().unchecked_view(size), size);
  jpeg.jpeg_destroy_compress(info);
  jpeg.free(*output);
}

int main(int count, char **arguments) {
  try {
    j::sandbox jpeg;
    error_handler errors(jpeg);
    bool encodes = count > 1 && std::string_view(arguments[1]) == "encode";
    (encodes ? encode : decode)(jpeg, errors);
  } catch (const std::exception &error) {
    std::cout << "error: " << error.what() << '\n';
    return 1;
  }
}
