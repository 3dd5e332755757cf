#version 310 es
// Right: the loop keeps the form that WebGL 1 allows, though its body computes the step too.
// $ glslang --quiet -V --target-env vulkan1.1 step-used-in-body.frag -o in.spv
// $ phiweb opt in.spv -O --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ glslang -c | sed 's/^nonInductiveForLoops 1/nonInductiveForLoops 0/' > webgl.conf
// $ spirv-cross --es --version 100 out.spv > out.frag && glslang webgl.conf out.frag
precision highp float;
layout(binding = 0) uniform sampler2D map;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 50; i++) {
        vec4 texel = texture(map, uv * float(i + 1));
        if (texel.a > 0.5) sum += texel;
    }
    colour = sum;
}
