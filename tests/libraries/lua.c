// Lua's pcall is setjmp, and its errors are longjmp.
// prints: true 3
// prints: false boom
// prints: false script:4: attempt to perform arithmetic on a nil value
// prints: false outer after inner
// prints: false handled: from a comparison
// prints: closed
// prints: false 7
// prints: false C stack overflow
// prints: 100000 errors
// prints: uncaught: script:16: the end
#include "report.h"
#include <lauxlib.h>
#include <lualib.h>

static const char script[] =
    "local function show(ok, value) print(tostring(ok) .. ' ' .. tostring(value)) end\n"
    "show(pcall(function(a, b) return a + b end, 1, 2))\n"
    "show(pcall(error, 'boom'))\n"
    "show(pcall(function() return nil + 1 end))\n"
    "show(pcall(function() error('outer after ' .. select(2, pcall(error, 'inner')), 0) end))\n"
    "show(xpcall(table.sort, function(e) return 'handled: ' .. e end, {3, 1, 2},\n"
    "            function() error('from a comparison', 0) end))\n"
    "show(pcall(function()\n"
    "  local guard <close> = setmetatable({}, {__close = function() print('closed') end})\n"
    "  error(7) end))\n"
    "local function deeper() return (string.gsub('a', 'a', deeper)) end\n"
    "show(pcall(deeper))\n"
    "local count = 0\n"
    "for i = 1, 100000 do if select(2, pcall(error, i)) == i then count = count + 1 end end\n"
    "print(count .. ' errors')\n"
    "error('the end')\n";

static void report(void) {
    lua_State *lua = luaL_newstate();
    luaL_requiref(lua, "_G", luaopen_base, 1);
    luaL_requiref(lua, "string", luaopen_string, 1);
    luaL_requiref(lua, "table", luaopen_table, 1);
    if (luaL_loadbuffer(lua, script, sizeof script - 1, "=script") || lua_pcall(lua, 0, 0, 0)) {
        printf("uncaught: %s\n", lua_tostring(lua, -1));
    }
    lua_close(lua);
}
