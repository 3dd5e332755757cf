#version 450
// Right: the offset is the one vector constant that is left.
// $ glslang --quiet -V --target-env vulkan1.1 only-offsets-stay-whole.frag -o in.spv
// $ phiweb opt in.spv --passes const-to-scalar --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ phiweb opt in.spv --passes const-to-scalar -o out.pw && test $(grep -c '%.*x[234] = const' out.pw) = 1
layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    colour = textureGradOffset(map, vec2(0.5, 0.25), vec2(1.0, 2.0), vec2(3.0, 4.0), ivec2(1, 2));
}
