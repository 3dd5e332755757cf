#version 450
// Images, samplers, derivatives and discard: what may not go through a phi or be moved.
precision highp float;
precision highp int;
layout(set = 0, binding = 0) uniform texture2D layers[2];
layout(set = 0, binding = 1) uniform sampler linear;
layout(set = 0, binding = 2) uniform sampler2D mask;
layout(push_constant) uniform Settings { int taps; float cutoff; } settings;
layout(location = 0) in vec2 uv;
layout(location = 0) out mediump vec4 colour;

vec4 blur(texture2D image, sampler how, vec2 at) {
    mediump vec4 sum = vec4(0.0);
    for (int i = 0; i < settings.taps; i++) {
        sum += textureOffset(sampler2D(image, how), at + dFdx(at) * float(i), ivec2(1, -1));
        if (sum.a > 4.0) return sum;
    }
    return sum * 0.5;
}

void clip(float alpha) { if (alpha < settings.cutoff) discard; }

void main() {
    colour = settings.taps > 2 ? blur(layers[0], linear, uv) : blur(layers[1], linear, uv.yx);
    for (int i = 0; i < 2; clip(colour.a), i++) colour.ra *= textureGather(mask, uv, 1).xy;
}
