// Each item stores its own lane of one vector, which a compiler may do by rewriting all of them.
// allow: possible-race
// kcheck-launch: lanes global=2 local=2 v=[1]
kernel void lanes(global int2 *v)
{
    if (get_global_id(0) == 0)
        v->x = 1;
    else
        v->y = 2;
}
