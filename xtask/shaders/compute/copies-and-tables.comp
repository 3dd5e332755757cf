#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Arrays passed by value, whose originals change before or after they are read, and constant tables.
struct Record { uint key; uint parts[4]; };
const Record known[2] = Record[](Record(3u, uint[](5u, 7u, 11u, 13u)), Record(2u, uint[](1u, 4u, 9u, 16u)));
Record records[3];

uint part(Record record, uint k) { return record.parts[k & 3u] + record.key; }

uint part_after_change(Record record, uint k) {
    records[k % 3u].parts[k & 3u] ^= 0x55u;
    return record.parts[k & 3u];
}

uint square(uint k) {
    uint squares[4];
    squares[0] = 0u; squares[1] = 1u; squares[2] = 4u; squares[3] = 9u;
    return squares[k & 3u] + squares[2];
}

uvec4 compute(uvec4 seed) {
    for (uint i = 0u; i < 3u; i++) {
        records[i].key = mixed(seed.x, i);
        for (uint j = 0u; j < 4u; j++) records[i].parts[j] = mixed(seed[j], i);
    }
    uvec4 result = uvec4(0u);
    Record copy = records[seed.y % 3u];
    for (uint i = 0u; i < 5u; i++) result.x = mixed(result.x, part(copy, seed.z + i) + square(i));
    copy = records[seed.z % 3u];
    result.y = copy.parts[seed.w & 3u] + part(known[seed.x & 1u], seed.y);
    for (uint i = 0u; i < 4u; i++) result.z = mixed(result.z, part_after_change(records[1], seed.w + i));
    Record last = records[seed.w % 3u];
    result.w = last.key + last.parts[2];
    return result;
}
