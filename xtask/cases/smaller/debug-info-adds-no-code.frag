// $ glslang --quiet -V --target-env vulkan1.2 debug-info-adds-no-code.frag -o plain.spv
// $ glslang --quiet -V --target-env vulkan1.2 -gVS debug-info-adds-no-code.frag -o debug.spv
// $ for f in plain debug; do phiweb-spirv-opt -O $f.spv -o $f.1.spv && phiweb opt -O $f.spv -o $f.2.spv || exit; done
// $ spirv-val --target-env vulkan1.2 debug.1.spv && spirv-val --target-env vulkan1.2 debug.2.spv
// $ code() { spirv-dis $1 | grep -v '// ' | sed -n '/ = OpFunction /,$p' | grep -v ' Debug' | grep -o 'Op[A-Za-z]*'; }; diff <(code plain.1.spv) <(code debug.1.spv) && diff <(code plain.2.spv) <(code debug.2.spv)
// $ spirv-dis debug.1.spv | grep -v '// ' | grep -qE 'DebugValue'
// Right: lanes that only a debugger wants are not extracted, globals are promoted, and blocks that hold
// only debug information are joined.
#version 460
layout(location = 0) in vec4 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D base;
struct Sample { vec4 texel; float weight; };
Sample last;
float gain = 2.0;
float steps[3] = float[](1.0, 2.0, 3.0);
void bump(inout Sample s, out vec2 tail) { s.weight += 1.0; tail = s.texel.zw; }
void main() {
  vec4 texel = texture(base, uv.xy);
  float red = texel.x;
  vec2 swapped = texel.wz, tail;
  Sample s = Sample(texel, texel.y);
  for (int i = 0; i < int(uv.z); i++) { bump(s, tail); last = s; }
  int n = 0;
  for (; n < int(uv.w); n += 2) { float unused = uv.x; }
  colour = texel * s.weight * gain + steps[n];
}
