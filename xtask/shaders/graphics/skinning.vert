#version 450
// Uniform blocks with an explicit layout, copied into locals that have none.
struct Bone { mat4 pose; vec4 tint[2]; };
layout(set = 0, binding = 0) uniform Skeleton { mat4 view; Bone bones[16]; };
layout(location = 0) in vec3 position;
layout(location = 1) in ivec4 joints;
layout(location = 2) in vec4 weights;
layout(location = 0) out vec4 tint;

void main() {
    vec4 moved = vec4(0.0);
    Bone heaviest = bones[0];
    for (int i = 0; i < 4; i++) {
        if (weights[i] == 0.0) continue;
        Bone bone = bones[joints[i]];
        moved += weights[i] * (bone.pose * vec4(position, 1.0));
        if (weights[i] > 0.5) heaviest = bone;
    }
    tint = heaviest.tint[gl_InstanceIndex & 1];
    gl_Position = view * moved;
}
