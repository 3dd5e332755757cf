// One workgroup over 256 seeded words. Each invocation turns its own four words into four others,
// so that no result depends on scheduling.
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Words { uint words[]; };

uvec4 compute(uvec4 seed);

// Order matters to this, so a swapped or lost value shows.
uint mixed(uint state, uint value) { return (state ^ state >> 15) * 2654435761u + value; }

void main() {
    uint at = gl_GlobalInvocationID.x * 4u;
    uvec4 result = compute(uvec4(words[at], words[at + 1u], words[at + 2u], words[at + 3u]));
    for (uint i = 0u; i < 4u; i++) words[at + i] = result[i];
}
