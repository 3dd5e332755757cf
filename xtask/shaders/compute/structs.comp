#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Nested structs, written whole and by member, copied, compared, chosen and returned.
struct Inner { uvec2 pair; uint items[3]; };
struct Outer { uint tag; Inner inner; bool flag; };

Outer make(uint x) { return Outer(x, Inner(uvec2(x >> 1, x >> 2), uint[](x + 1u, x + 2u, x + 3u)), (x & 1u) == 1u); }

uint digest(Outer o) {
    uint d = mixed(mixed(o.tag, o.inner.pair.x), o.inner.pair.y);
    return mixed(mixed(mixed(d, o.inner.items[0]), o.inner.items[1]), o.inner.items[2]) + uint(o.flag);
}

uvec4 compute(uvec4 seed) {
    Outer a = make(seed.x), b = make(seed.y);
    for (uint i = 0u; i < (seed.z & 7u); i++) {
        if (a.flag) { Outer t = a; a = b; b = t; }
        else { a.inner = b.inner; a.inner.pair.y += i; }
        b.inner.items[1] = a.inner.items[2] + b.tag;
        b.inner.pair = b.inner.pair.yx;
        a.flag = (b.inner.items[1] & 2u) == 0u;
    }
    Outer chosen = (seed.w & 1u) == 0u ? a : b;
    if ((seed.w & 2u) == 0u) chosen.inner.items[0]++;
    return uvec4(digest(a), digest(b), digest(chosen), uint(chosen == a) + 2u * uint(chosen.inner != b.inner));
}
