#version 310 es
// Right: the phi of a struct's mediump member is relaxed.
// $ glslang --quiet -V --target-env vulkan1.1 mediump-member.frag -o in.spv
// $ phiweb opt in.spv -O --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ spirv-dis --comment out.spv | grep 'OpPhi' | grep RelaxedPrecision
// $ ! spirv-dis --comment out.spv | grep 'OpPhi' | grep -v RelaxedPrecision
precision mediump float;
layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
struct Light { vec4 tint; float power; };
void main() {
    Light light = Light(vec4(1.0), uv.x);
    if (uv.y > 0.5) light.tint = texture(map, uv);
    colour = light.tint * light.power;
}
