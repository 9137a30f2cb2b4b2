#pragma once
#define SCALE(x) ((x) * FACTOR)
