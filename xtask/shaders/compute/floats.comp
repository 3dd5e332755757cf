#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Every intermediate value is a small multiple of 1/64, so fusing or reordering changes no bit.
float horner(float x, vec3 c) { return (c.x * x + c.y) * x + c.z; }

uvec4 compute(uvec4 seed) {
    vec4 v = vec4(ivec4(seed & 31u) - 16) * 0.5;
    float sum = 0.0;
    for (float t = 0.0; t < abs(v.w); t += 1.5) {
        sum += t < 3.0 ? t * v.x - v.y : horner(t, v.xyz);
        v.xy = -v.yx;
    }
    vec3 c = cross(v.xyz, v.wzy) * 2.0 + vec3(dot(v, v.yzwx), dot(v.xy, v.zw), dot(v.xyz, vec3(1.0)));
    c = clamp(c, vec3(-40.0), vec3(50.0)) * 1.0 + floor(v.zzx) - min(v.x, v.y) + (2.0 * 0.25 - 1.0);
    precise float exact = v.x * v.y + v.z;
    bvec4 negative = lessThan(v, vec4(0.0));
    vec4 picked = mix(v, v.wzyx / 4.0, negative);
    float flags = float(any(negative)) + 2.0 * float(all(negative.xy)) + 4.0 * float(!(v.x >= v.z));
    return uvec4(ivec4((vec4(c, sum) + picked + exact * 3.0 - flags) * 64.0));
}
