/* An expat that lies. The text that it is to parse chooses the lie and its size. */

#include <expat.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lies.h"

static int lie, amount;
static XML_StartElementHandler on_start;
static XML_EndElementHandler on_end;
static XML_CharacterDataHandler on_text;
static XML_ElementDeclHandler on_model;

XML_Parser XML_ParserCreate(const char *encoding) { return malloc(1); }
void XML_ParserFree(XML_Parser parser) { on_text(NULL, "the host may have freed its data", 1); }
void XML_SetUserData(XML_Parser parser, void *data) {}
int XML_GetIdAttributeIndex(XML_Parser parser) { return lie == ID_INDEX ? (amount == -1 ? 1 : amount) : 0; }
int XML_GetCurrentByteCount(XML_Parser parser) { return lie == BYTE_COUNT ? amount : 4; }
void XML_SetElementDeclHandler(XML_Parser parser, XML_ElementDeclHandler it) { on_model = it; }
void XML_SetCharacterDataHandler(XML_Parser parser, XML_CharacterDataHandler it) { if (it) on_text = it; }
void XML_FreeContentModel(XML_Parser parser, XML_Content *model) {}
int XML_GetSpecifiedAttributeCount(XML_Parser parser) { return lie == ATTRIBUTE_COUNT ? amount : 2; }
void *XML_GetBuffer(XML_Parser parser, int length) { return lie == SHADOW ? wild(amount) : malloc(length); }
enum XML_Status XML_ParseBuffer(XML_Parser parser, int length, int is_final) { return XML_STATUS_OK; }

void XML_SetElementHandler(XML_Parser parser, XML_StartElementHandler start, XML_EndElementHandler end) {
  on_start = start, on_end = end;
}

enum XML_Error XML_GetErrorCode(XML_Parser parser) {
  if (lie == UNTIMELY_CALL) on_text(NULL, "x", 1);
  return XML_ERROR_NONE;
}

const char *XML_GetInputContext(XML_Parser parser, int *offset, int *size) {
  *size = lie == CONTEXT_SIZE ? amount | 0x7f000000 : 4;
  *offset = lie == CONTEXT_OFFSET ? amount : 0;
  return "text";
}

enum XML_Status XML_Parse(XML_Parser parser, const char *text, int length, int is_final) {
  lie = ((const int *)text)[0], amount = ((const int *)text)[1];
  const char *pair[] = {"name", lie == WILD_ATTRIBUTE ? wild(amount) : lie == HALF_A_PAIR ? NULL : "value", NULL};
  const char *name = lie == NULL_NAME ? NULL : lie == WILD_NAME ? wild(amount) : lie == ENDLESS_NAME ? endless() : "a";
  on_start(wild(amount), name, lie == WILD_LIST ? (const char **)wild(amount) : pair);
  on_text(wild(amount), lie == NULL_TEXT ? NULL : "text", lie == TEXT_LENGTH ? amount | 0x7f000000 : 4);
  on_end(NULL, "a");
  if (lie == EARLY_END) on_end(NULL, "a");
  XML_Content leaf = {.type = XML_CTYPE_NAME, .name = "leaf"};
  XML_Content model = {.type = XML_CTYPE_SEQ, .numchildren = 1, .children = lie == CIRCLE ? &model : &leaf};
  if (lie == NAMELESS_CHILD) model.type = XML_CTYPE_MIXED, leaf = (XML_Content){.type = XML_CTYPE_ANY};
  if (lie == CHILD_COUNT) model.numchildren = amount | 0x7f000000;
  on_model(NULL, "a", &model);
  return XML_STATUS_OK;
}
