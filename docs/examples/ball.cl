// Draws a ball, and smooths it along each row. It has two faults: see docs/walk-through.md.
// kcheck-launch: ball global=64,48 local=64,1 picture=[3072] radius=20
float height(float dx, float dy, float radius)
{
    return sqrt(fmax(radius * radius - dx * dx - dy * dy, 0.0f));
}

kernel void ball(global float *picture, float radius)
{
    local float row[64];
    int x = get_global_id(0), y = get_global_id(1);
    float dx = x - get_global_size(0) / 2;
    float dy = y - get_global_size(1) / 2;
    row[x] = height(dx, dy, radius);
    float left = row[max(x - 1, 0)], right = row[min(x + 1, 63)];
    picture[y * 64 + x] = (left + row[x] + right) / 3;
}
