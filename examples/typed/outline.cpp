// Prints the elements and attributes of the XML on standard input, through expat's callbacks.

#include <expat.wzc.hpp>
#include <iostream>

namespace x = wzc::guest::expat;

constexpr size_t max_text = 1000, max_attributes = 100;

// It goes to a terminal, so it must have no control characters.
static std::string printable(x::ptr<const char> text) {
  return text.read_string(max_text).validate([](const std::string &copy) {
    return std::all_of(copy.begin(), copy.end(), [](unsigned char c) { return c >= ' '; });
  });
}

static void outline(std::istream &from) {
  x::sandbox expat;
  size_t depth = 0;  // The state of the callbacks stays here, out of the guest's reach.
  auto on_start = expat.callback<x::XML_StartElementHandler>([&](auto, auto name, auto attributes) {
    std::cout << std::string(2 * depth++, ' ') << printable(name);
    for (size_t i = 0; !attributes[2 * i].read().is_null(); i++) {
      if (i == max_attributes) throw std::runtime_error("too many attributes");
      std::cout << ' ' << printable(attributes[2 * i].read());
      std::cout << '=' << printable(attributes[2 * i + 1].read());
    }
    std::cout << '\n';
  });
  auto on_end = expat.callback<x::XML_EndElementHandler>([&](auto, auto) {
    if (depth-- == 0) throw std::runtime_error("an element ends that never started");
  });

  x::XML_Parser parser = expat.XML_ParserCreate(nullptr);
  expat.XML_SetElementHandler(parser, on_start, on_end);
  auto buffer = expat.alloc<char>(4096);
  while (from) {
    from.read(buffer.unchecked_view(buffer.size()), buffer.size());
    auto status = expat.XML_Parse(parser, buffer, from.gcount(), !from);
    if (status.one_of(x::XML_STATUS_OK, x::XML_STATUS_ERROR) == x::XML_STATUS_ERROR) {
      throw std::runtime_error(printable(expat.XML_ErrorString(expat.XML_GetErrorCode(parser))));
    }
  }
  expat.XML_ParserFree(parser);
}

int main() {
  try {
    outline(std::cin);
  } catch (const std::exception &error) {
    std::cout << "error: " << error.what() << '\n';
    return 1;
  }
}
