// Runs unchanged against either kind of guest.

#include <expect.hpp>
#include <tinyxml.wzc.hpp>
#include <xml2.wzc.hpp>

namespace xml = wzc::guest::xml2;
namespace tiny = wzc::guest::tinyxml::tinyxml2;

static const std::string shelf = "<shelf size='3'><book id='a'>One</book><book id='b'>Two</book></shelf>";

static void xpath(xml::sandbox &box) {
  auto document = box.xmlReadMemory(box.copy(shelf), shelf.size(), nullptr, nullptr, 0);
  auto context = box.xmlXPathNewContext(document);
  auto found = box.xmlXPathEvalExpression(box.copy<xml::xmlChar>("//book[@id='b']"), context);
  CHECK_EQUAL(found->nodesetval->nodeNr.unchecked(), 1);
  auto text = box.xmlNodeGetContent(found->nodesetval->nodeTab[0]);
  CHECK(text.read_string(100).unchecked() == "Two");

  box.call(box.xmlFree(), text);
  for (int i = 0; i < 100; i++) box.call(box.xmlFree(), box.call(box.xmlMalloc(), 1 << 20));
  CHECK(wzc_memory_size(box.instance()) < 50 << 20);
  box.xmlXPathFreeObject(found);
  box.xmlXPathFreeContext(context);
  box.xmlFreeDoc(document);
}

static void errors(xml::sandbox &box) {
  std::string log;
  auto on_error = box.callback<xml::xmlGenericErrorFunc>([&](auto, auto format, auto list) {
    log += box.format(format, list, 4096).unchecked();
  });
  box.xmlSetGenericErrorFunc(nullptr, on_error);
  CHECK(box.xmlReadMemory(box.copy("<a></b>"), 7, box.copy("bad.xml"), nullptr, 0).is_null());
  CHECK(log ==
        "bad.xml:1: parser error : Opening and ending tag mismatch: a line 1 and b\n"
        "<a></b>\n"
        "       ^\n");
  box.xmlSetGenericErrorFunc(nullptr, nullptr);
}

static void writing(xml::sandbox &box) {
  std::string output;
  auto file = box.file_to([&](std::string_view bytes) { output += bytes; });
  auto writer = box.xmlNewTextWriter(box.xmlOutputBufferCreateFile(file, nullptr));
  box.xmlTextWriterWriteFormatElement(writer, box.copy<xml::xmlChar>("price"), box.copy("%d at %.1f %s"),
                                      3, 2.5, box.copy("<each>"));
  box.xmlFreeTextWriter(writer);
  CHECK(output == "<price>3 at 2.5 &lt;each&gt;</price>");
}

static void classes() {
  wzc::guest::tinyxml::sandbox box;
  auto document = box.make<tiny::XMLDocument>();
  CHECK_EQUAL(document->Parse(box.copy(shelf)).unchecked(), tiny::XML_SUCCESS);
  auto root = document->RootElement();
  CHECK_EQUAL(root->IntAttribute(box.copy("size")).unchecked(), 3);
  std::string titles;
  for (auto book = root->FirstChildElement(); !book.is_null(); book = book->NextSiblingElement()) {
    titles += book->GetText().read_string(100).unchecked();
  }
  CHECK(titles == "OneTwo");

  root->DeleteChildren();
  auto added = document->NewElement(box.copy("lamp"));
  added->SetAttribute(box.copy("watts"), 7.5);
  added->SetAttribute(box.copy("on"), true);
  added->SetAttribute(box.copy("colour"), box.copy("red"));
  root->InsertEndChild(added);
  auto printer = box.make<tiny::XMLPrinter>(nullptr, true);
  document->Print(printer);
  CHECK(printer->CStr().read_string(200).unchecked() ==
        R"(<shelf size="3"><lamp watts="7.5" on="true" colour="red"/></shelf>)");

  auto error = document->Parse(box.copy("<a></b>"));
  CHECK(tiny::XMLDocument::ErrorIDToName(box, error).read_string(100).unchecked() ==
        "XML_ERROR_MISMATCHED_ELEMENT");
}

int main() {
  xml::sandbox box;
  xpath(box);
  errors(box);
  writing(box);
  classes();
}
