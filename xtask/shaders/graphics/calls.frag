#version 450
#extension GL_EXT_nonuniform_qualifier : require
// What makes inlining hard: discards and early returns in continue constructs, handles and relaxed
// values as arguments, and a sampled image that is made before a call and used after it.
precision highp float;
precision highp int;
layout(binding = 0) uniform texture2D images[4];
layout(binding = 1) uniform sampler smoothly;
layout(binding = 2) uniform sampler2D combined[4];
layout(location = 0) in vec2 at;
layout(location = 1) flat in int which;
layout(location = 0) out vec4 colour;

mediump float fade = 0.5;
vec4 totals[2];

float clipped(float alpha) {
    if (alpha < 0.1) discard;
    return alpha;
}

int stride(int i) {
    if (i > 4) return 2; else return 1;
}

void never() {
    discard;
}

vec2 wrapped(const vec2 place) {
    for (int i = 0; ; i++) {
        switch (i) {
            case 3: return fract(place);
            default: if (place.x < float(i)) return place;
        }
    }
}

mediump vec4 fetch(sampler2D image, mediump vec2 place) {
    if (place.x > 1.0) return vec4(0);
    return texture(image, wrapped(place)) * fade;
}

vec4 fetch(texture2D image, sampler how) {
    return texture(sampler2D(image, how), wrapped(at));
}

void main() {
    totals[0] = totals[1] = vec4(0);
    for (int i = 0; stride(i) + i < which; i += stride(i), fade *= clipped(totals[0].a)) {
        totals[i & 1] += fetch(combined[nonuniformEXT(i & 3)], at) + fetch(images[1], smoothly);
    }
    if (which == 9) { never(); fade = 0.0; }
    colour = totals[0] + totals[1] + texture(sampler2D(images[nonuniformEXT(which)], smoothly), wrapped(at));
}
