// Decompresses a zlib stream from standard input to standard output.

#include <cstdio>
#include <zlib.wzc.hpp>

namespace z = wzc::guest::zlib;

static void inflate_stream(FILE *from, FILE *to) {
  z::sandbox zlib;
  auto stream = zlib.alloc<z::z_stream>();
  auto in = zlib.alloc<z::Bytef>(1 << 16), out = zlib.alloc<z::Bytef>(1 << 16);
  zlib.inflateInit_(stream, zlib.copy(z::ZLIB_VERSION), z::size_of<z::z_stream>).one_of(z::Z_OK);
  for (int status = z::Z_OK; status != z::Z_STREAM_END;) {
    if (stream->avail_in.in_range(0, in.size()) == 0) {
      stream->next_in = in;
      stream->avail_in = std::fread(in.unchecked_view(in.size()), 1, in.size(), from);
    }
    stream->next_out = out;
    stream->avail_out = out.size();
    status = zlib.inflate(stream, z::Z_NO_FLUSH).one_of(z::Z_OK, z::Z_STREAM_END);
    size_t produced = out.size() - stream->avail_out.in_range(0, out.size());
    std::fwrite(out.unchecked_view(produced), 1, produced, to);
  }
}

int main() {
  try {
    inflate_stream(stdin, stdout);
  } catch (const wzc::error &error) {
    std::fprintf(stderr, "inflate: %s\n", error.what());
    return 1;
  }
  return std::fflush(stdout) != 0 || std::ferror(stdout);
}
