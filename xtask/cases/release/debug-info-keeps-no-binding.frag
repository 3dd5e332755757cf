// Right: a binding that only debug information names goes.
// $ glslang --quiet -V --target-env vulkan1.2 -gV debug-info-keeps-no-binding.frag -o in.spv
// $ phiweb-spirv-opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.2 out.spv
// $ test $(spirv-dis out.spv | grep -c 'OpDecorate .* Binding') = 1
#version 450
layout(binding = 0) uniform Used { vec4 tint; };
layout(binding = 1) uniform sampler2D idle;
layout(location = 0) in vec4 spare;
layout(location = 0) out vec4 colour;
void main() { colour = tint; }
