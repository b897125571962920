/* A mix for the interpreter: calls, tables, floats, garbage, sorting, strings, and errors. */
#include "bench.h"
#include <lauxlib.h>
#include <lualib.h>

static const char program[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local sum = fib(28)\n"

    "local prime = {}\n"
    "for i = 2, 300000 do prime[i] = true end\n"
    "for i = 2, 300000 do\n"
    "  if prime[i] then sum = sum + 1 for j = i * i, 300000, i do prime[j] = false end end\n"
    "end\n"

    "for y = 0, 99 do for x = 0, 99 do\n"
    "  local a, b, n = 0.0, 0.0, 0\n"
    "  while n < 100 and a * a + b * b < 4 do\n"
    "    a, b, n = a * a - b * b + x / 50 - 1.5, 2 * a * b + y / 50 - 1, n + 1\n"
    "  end\n"
    "  sum = sum + n\n"
    "end end\n"

    "local function tree(d) if d == 0 then return {} end return {tree(d - 1), tree(d - 1)} end\n"
    "local function size(t) if t[1] then return 1 + size(t[1]) + size(t[2]) end return 1 end\n"
    "for i = 1, 8 do sum = sum + size(tree(12)) end\n"

    "local numbers, r = {}, 1\n"
    "for i = 1, 20000 do r = (r * 1103515245 + 12345) & 0x7fffffff numbers[i] = r end\n"
    "table.sort(numbers, function(a, b) return a < b end)\n"
    "sum = sum + numbers[777]\n"

    "local words, counts = {}, {}\n"
    "for i = 1, 20000 do words[i] = 'k' .. (numbers[i] % 5000) end\n"
    "for w in table.concat(words, ' '):gmatch('%w+') do counts[w] = (counts[w] or 0) + 1 end\n"
    "for w, count in pairs(counts) do sum = sum + #w * count end\n"

    "for i = 1, 200 do local ok, e = pcall(error, i) sum = sum + e end\n"
    "return sum & 0x7fffffff";

SETUP {}

RUN {
    lua_State *lua = luaL_newstate();
    luaL_requiref(lua, "_G", luaopen_base, 1);
    luaL_requiref(lua, "string", luaopen_string, 1);
    luaL_requiref(lua, "table", luaopen_table, 1);
    CHECK(!luaL_dostring(lua, program));
    uint32_t sum = lua_tointeger(lua, -1);
    lua_close(lua);
    return sum;
}
