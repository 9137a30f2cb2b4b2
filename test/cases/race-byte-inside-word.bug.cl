// One item stores a word while another stores one of its bytes.
// kcheck-launch: patch global=2 local=1 words=[2]
kernel void patch(global uint *words)
{
    if (get_global_id(0) == 0)
        words[1] = 0x01020304; // expect: data-race
    else
        ((global uchar *)words)[6] = 9; // expect: data-race
}
