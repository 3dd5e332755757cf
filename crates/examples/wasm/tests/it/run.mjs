// For each module given, prints one line: what its `run` emits and returns on a few inputs.

import { readFileSync } from "node:fs";

for (const path of process.argv.slice(2)) {
  const module = new WebAssembly.Module(readFileSync(path));
  const trace = [];
  for (const input of [0, 1, 2, 7]) {
    const { exports } = new WebAssembly.Instance(module, { env: { emit: (x) => trace.push(x) } });
    try {
      trace.push(`=${exports.run(input, input + 3)}`);
    } catch (error) {
      if (!(error instanceof WebAssembly.RuntimeError)) throw error;
      trace.push("trap");
    }
  }
  console.log(trace.join(" "));
}
