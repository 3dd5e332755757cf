#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Matrices written by column and by element, swapped and multiplied. All values are small integers.
uvec4 compute(uvec4 seed) {
    vec4 v = vec4(ivec4(seed & 3u) - 1);
    mat3 m = mat3(1.0), other = mat3(v.xyz, v.yzw, v.wxz);
    for (uint i = 0u; i < (seed.x >> 4 & 3u); i++) {
        m[1] += v.zyx;
        m[2][0] = m[0][2] + 1.0;
        if ((seed.y >> i & 4u) == 0u) m = m * other;
        else { mat3 t = m; m = transpose(other); other = t; }
    }
    mat2x3 narrow = outerProduct(v.xyz, v.zw);
    narrow[seed.z >> 4 & 1u].zx = v.yw;
    narrow[0][seed.w % 3u] += 2.0;
    vec3 column = m * v.xyz + narrow * v.xw;
    vec2 row = v.wzy * (narrow * 2.0) + mat2(other)[1];
    return uvec4(ivec4(column, row.x * 16.0 + row.y));
}
