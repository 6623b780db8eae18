$debug
-- A game in Lua 3.1.
$ifnot missing
greeting = "Grüß\tdich"
$else
greeting = (
$end

function adder(amount)
    return function(value) return value + %amount end
end

ball = { 1, 2; for = "later keyword" }
hz_register_objtype("ball", {
    doTick = function(self, milliseconds)
        self.age = adder(milliseconds)(self.age or 0)
        self.label = format("%d %s", self.age, gsub(greeting, "[aeiou]+", strupper))
    end,
    VisualRep = { IndexedBy = "label", { "" } },
})
C_addsprite("ball", 100.0, 100.0, 0.25, sin(30))
