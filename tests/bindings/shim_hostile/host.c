/* Uses the hostile guests as a trusting program would, with buffers of exactly the right size. */

#include <check.h>
#include <expat.h>
#include <limits.h>
#include <zlib.h>

#include "lies.h"

static unsigned char *input, *output;
static int calls, depth;

static unsigned give(void *data, unsigned char **buffer) {
  CHECK(data == &input);
  return *buffer = input, ROOM;
}

static int take(void *data, unsigned char *buffer, unsigned length) {
  CHECK(data == &output);
  memcpy(output, buffer, length);
  return 0;
}

/* Returns whether all went well. */
static int use_zlib(int lie, int amount) {
  z_stream stream = {0};
  gz_header header = {.name = output, .name_max = ROOM};
  uLong room = ROOM, size = ROOM;
  uInt length = 0;
  CHECK_EQUAL(deflateInit2(&stream, lie, 0, 0, 0, amount), Z_OK);
  CHECK_EQUAL(inflateGetHeader(&stream, &header), Z_OK);
  stream.next_in = input, stream.avail_in = ROOM, stream.next_out = output, stream.avail_out = ROOM;
  int status = deflate(&stream, Z_FINISH);
  CHECK(stream.next_in == input && stream.avail_in == ROOM && stream.total_in == 0);
  CHECK(stream.next_out == output && stream.avail_out == ROOM && stream.total_out == 0);
  CHECK(!stream.msg && header.name == output && header.name_max == ROOM && !header.extra);
  if (status == Z_OK) status = deflateGetDictionary(&stream, NULL, &length);
  if (status == Z_OK) status = deflateGetDictionary(&stream, output, &length);
  if (status == Z_OK) status = uncompress2(output, &room, input, &size);
  CHECK(length <= ROOM && room <= ROOM && size <= ROOM);
  if (status == Z_OK && strcmp(zError(0), "fine") != 0) status = deflate(&stream, Z_FINISH);
  CHECK_EQUAL(deflateEnd(&stream), status);
  CHECK(!stream.state && (status == Z_OK || status == Z_STREAM_ERROR));
  if (status != Z_OK) return 0;

  CHECK_EQUAL(inflateBackInit(&stream, 4, output), Z_OK);
  stream.data_type = lie, stream.adler = (unsigned)amount;
  status = inflateBack(&stream, give, &input, take, &output);
  CHECK(stream.next_in == input && stream.avail_in == ROOM);
  CHECK_EQUAL(deflateEnd(&stream), status);
  return status == Z_OK;
}

static void on_start(void *data, const char *name, const char **attributes) {
  int count = XML_GetSpecifiedAttributeCount(*(XML_Parser *)data);
  for (int i = 0; i < count; i++) calls += !!strlen(attributes[i]);
  for (const char **it = attributes; *it; it += 2) calls += !!strlen(it[1]);
  int id = XML_GetIdAttributeIndex(*(XML_Parser *)data);
  calls += strlen(name) && id >= 0 && strlen(attributes[id + 1]);
  depth++;
}

static void on_end(void *data, const char *name) { CHECK(data && name && depth-- > 0); }

static void on_text(void *data, const char *text, int length) {
  XML_Parser parser = *(XML_Parser *)data;
  int offset, size;
  memcpy(output, text, length);
  const char *context = XML_GetInputContext(parser, &offset, &size);
  if (context) memcpy(output, context + offset, XML_GetCurrentByteCount(parser));
}

static void on_model(void *data, const char *name, XML_Content *model) {
  for (unsigned i = 0; i < model->numchildren; i++) calls += !strcmp(model->children[i].name, name);
  XML_FreeContentModel(*(XML_Parser *)data, model);
}

static int use_expat(int lie, int amount) {
  XML_Parser parser = XML_ParserCreate(NULL), *data = malloc(sizeof parser);
  int choice[] = {lie, amount}, offset, size;
  *data = parser;
  XML_SetUserData(parser, data);
  CHECK(XML_GetUserData(parser) == data);
  depth = 0;
  XML_SetElementHandler(parser, on_start, on_end);
  XML_SetCharacterDataHandler(parser, on_text);
  XML_SetElementDeclHandler(parser, on_model);
  enum XML_Status status = XML_Parse(parser, (char *)choice, sizeof choice, 0);
  const char *context = XML_GetInputContext(parser, &offset, &size);
  if (context) memcpy(output, context + offset, size - offset);
  char *buffer = XML_GetBuffer(parser, ROOM);
  if (buffer) memset(buffer, 1, ROOM);
  CHECK(!XML_ParseBuffer(parser, ROOM + 1, 1));
  if (status == XML_STATUS_OK) status = XML_ParseBuffer(parser, ROOM, 1);
  enum XML_Error code = XML_GetErrorCode(parser);
  CHECK(code == XML_ERROR_UNEXPECTED_STATE || (code == XML_ERROR_NONE && status == XML_STATUS_OK));
  free(data);
  XML_ParserFree(parser);
  return code == XML_ERROR_NONE;
}

int main(void) {
  const int amounts[] = {ROOM + 1, ROOM + 2, 4096, 1 << 24, INT_MAX, -1, -2, -ROOM, INT_MIN};
  input = calloc(ROOM, 1), output = malloc(ROOM);
  for (int lie = NO_LIE + 1; lie < END_OF_LIES; lie++) {
    int (*use)(int, int) = lie < NULL_NAME ? use_zlib : use_expat;
    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++) {
      if (use(lie, amounts[i])) FAIL("lie %d of size %d was believed", lie, amounts[i]);
    }
    CHECK(use(NO_LIE, 0));
  }
  CHECK(calls > 0 && get_crc_table()[255] == 0);
}
