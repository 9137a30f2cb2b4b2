// How many values after its own a work-item takes in.
#define REACH 1
