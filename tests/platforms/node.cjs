// node node.cjs MODULE LIST FOLDER runs a list of pinned runs in the wasm32 module.
const fs = require("node:fs");

const [bindings, list, folder] = process.argv.slice(2);
const { check } = require(bindings);
const runs = fs.readFileSync(list, "utf8");
process.chdir(folder);
console.log(check(runs));
