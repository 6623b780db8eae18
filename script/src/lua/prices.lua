-- Lua counts a call of its library as one instruction, however long the strings are. These count the rest.
local host = ...
local type, select, tonumber, sub, gsub = type, select, tonumber, string.sub, string.gsub
local min, abs = math.min, math.abs
local charge, charge_match = host.charge, host.charge_match
local weighed, scanned, spread = host.weighed, host.scanned, host.spread

-- `pay` gets the arguments before the call.
local function paid_before(library, name, pay)
  local work = library[name]
  library[name] = function(...) pay(...); return work(...) end
end
-- `pay` gets the results, and passes them on. Memory bounds what one call can have done by then.
local function paid_after(library, name, pay)
  local work = library[name]
  library[name] = function(...) return pay(work(...)) end
end

local function copied(first, ...) return weighed(first), ... end
local function each_copied(...)
  local values = { spread(...) }
  for index = 1, select("#", ...) do weighed(values[index]) end
  return ...
end
for _, name in ipairs { "sub", "rep", "gsub" } do paid_after(string, name, copied) end
for _, name in ipairs { "lower", "upper", "reverse", "format", "pack" } do paid_after(string, name, scanned) end
paid_after(string, "unpack", each_copied)
paid_after(string, "byte", spread)
paid_after(utf8, "codepoint", spread)
for _, name in ipairs { "pack", "packsize", "unpack" } do paid_before(string, name, scanned) end
paid_before(_G, "tonumber", scanned)
paid_before(_G, "rawequal", weighed)
paid_before(utf8, "len", weighed)
paid_before(utf8, "offset", function(_, count) charge(min(abs((tonumber(count) or 0) + 0.0), 1e8) / 4) end)
paid_before(string, "rep", function(_, count) charge((tonumber(count) or 0) / 2) end)

paid_before(string, "match", function(subject, pattern, start) charge_match(subject, pattern, start, false, 1) end)
paid_before(string, "gsub", function(subject, pattern, other)
  -- Each capture in the replacement is copied for each match, even if it is empty.
  local captures = type(other) == "string" and select(2, gsub(scanned(other), "%%", "")) or 0
  charge_match(subject, pattern, 1, true, 1 + captures // 64)
end)
paid_before(string, "gmatch", function(subject, pattern, start)
  -- Here a caret is no anchor.
  if type(pattern) == "string" and sub(pattern, 1, 1) == "^" then pattern = "%" .. weighed(pattern) end
  charge_match(subject, pattern, start, true, 1)
end)
paid_before(string, "find", function(subject, pattern, start, is_plain)
  if type(scanned(pattern)) == "string" and is_plain then pattern = gsub(pattern, "%p", "%%%0") end
  charge_match(subject, pattern, start, false, 1)
end)
