// The steps of the work-items in a few groups, and for a profile counts over all of them.
//
// A work-item takes room for its events a chunk at a time. Half of the chunks are shared out
// evenly, so that one that runs first cannot leave the others with none. With
// KC_EVEN_SHARES it takes an even share of them all at its start, and never more.
#include "bytes.cl"

// In a large kernel, a branch at every step takes a driver too long to build.
#ifdef KC_MANY_POINTS
#define KC_TRACED(call) (call)
#else
#define KC_TRACED(call) (KC_LIKELY(!kc->is_traced) ? (void)0 : (call))
#endif

// LLVM would join the call before a loop with the one at its end. That gives the loop two entries,
// and PoCL 3.1 crashes on such a loop if it has a barrier.
#ifdef __has_attribute
#if __has_attribute(nomerge)
#define KC_UNMERGED __attribute__((nomerge))
#endif
#endif
#ifndef KC_UNMERGED
#define KC_UNMERGED
#endif

KC_INLINE volatile __global struct kc_trace_status *kc_trace_status(kc_context kc) {
  return (volatile __global struct kc_trace_status *)kc_state_words(kc, kc->trace_plan->status_at);
}

KC_INLINE kc_words kc_counters(kc_context kc, uint stripe) {
  return kc_state_words(kc, kc->trace_plan->status_at + sizeof(struct kc_trace_status)) +
         stripe * kc->trace_plan->counter_words;
}

KC_INLINE bool kc_holds_traced_item(kc_context kc, uint dimension) {
  return kc->trace_plan->item[dimension] / kc_whole_local_size(dimension) ==
         get_group_id(dimension);
}

// The samples are evenly apart, from the first group to the last.
KC_INLINE bool kc_is_sampled(ulong group, ulong all, ulong wanted) {
  if (all <= wanted)
    return true;
  ulong n = (group * (wanted - 1) + all - 2) / (all - 1);
  return n * (all - 1) / (wanted - 1) == group;
}

KC_INLINE void kc_put_event(kc_context kc, uint head, uint object, ulong offset, ulong bits) {
  __global struct kc_event *event = kc->next_event++;
  kc->events_left--;
  event->head = head;
  event->object = object;
  event->offset = offset;
  event->bits = bits;
}

KC_INLINE void kc_open_chunks(kc_context kc, uint first, uint count) {
  kc->is_traced = first + count <= kc->trace_plan->chunks;
  if (!kc->is_traced)
    return;
  kc->next_event = (__global struct kc_event *)kc_counters(kc, KC_COUNTER_STRIPES) +
                   (ulong)first * KC_CHUNK_EVENTS;
  kc->events_left = count * KC_CHUNK_EVENTS;
  kc_put_event(kc, KC_EVENT_CHUNK, 0, kc->item, count - 1);
}

KC_INLINE void kc_start_trace(kc_context kc, uint bindings) {
  kc->trace_plan = (__global const struct kc_trace_plan *)kc_binding_at(kc, bindings);
  kc->group = kc_group();
  kc->counters = kc_counters(kc, kc->group % KC_COUNTER_STRIPES);
  if (kc->item == 0)
    kc->status->has_trace = 1;
  uint wanted = kc->trace_plan->groups;
  ulong all = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
  kc->is_traced = wanted == 1 ? kc_holds_traced_item(kc, 0) & kc_holds_traced_item(kc, 1) &
                                    kc_holds_traced_item(kc, 2)
                              : wanted != 0 && kc_is_sampled(kc->group, all, wanted);
  kc->events_left = 0;
  kc->traced_items = min(all, (ulong)wanted) * kc_whole_local_size(0) * kc_whole_local_size(1) *
                     kc_whole_local_size(2);
  kc->chunks_taken = 0;
#ifdef KC_EVEN_SHARES
  if (kc->is_traced) {
    uint share = max(kc->trace_plan->chunks / kc->traced_items, 1u);
    kc_open_chunks(kc, atomic_add(&kc_trace_status(kc)->chunks, share), share);
  }
#endif
}

KC_INLINE void kc_take_chunk(kc_context kc) {
  uint chunks = kc->trace_plan->chunks, share = chunks / 2 / kc->traced_items;
  volatile __global struct kc_trace_status *status = kc_trace_status(kc);
  uint chunk = chunks;
  if (kc->chunks_taken++ < share ||
      atomic_inc(&status->spare_chunks) < chunks - share * kc->traced_items)
    chunk = atomic_inc(&status->chunks);
  kc_open_chunks(kc, chunk, 1);
}

KC_UNMERGED KC_NOINLINE void kc_trace(kc_context kc, uint head, uint object, ulong offset,
                                      ulong bits) {
  if (KC_IS_IN_WATCH(kc))
    return;
#ifndef KC_EVEN_SHARES
  if (kc->is_traced && kc->events_left == 0)
    kc_take_chunk(kc);
#endif
  if (kc->events_left != 0)
    kc_put_event(kc, head, object, offset, bits);
}

KC_NOINLINE void kc_count_one(kc_words counter) {
  if (atomic_inc(counter) == 0xffffffffu)
    atomic_inc(counter + 1);
}

KC_INLINE void kc_count_point(kc_context kc, uint point, bool holds) {
#ifdef KC_COUNTS_POINTS
  if (!KC_IS_IN_WATCH(kc))
    kc_count_one(kc->counters + point * KC_WORDS_PER_POINT + (holds ? 2 : 0));
#endif
}

KC_INLINE void kc_step(kc_context kc, uint point, uint frame) {
  KC_TRACED(kc_trace(kc, KC_EVENT(KC_EVENT_STEP, 0, point), frame, 0, 0));
}

KC_INLINE long kc_switch(kc_context kc, uint point, uint frame, long value) {
  kc_count_point(kc, point, false);
  KC_TRACED(kc_trace(kc, KC_EVENT(KC_EVENT_BRANCH, 0, point), frame, 0, value));
  return value;
}

KC_INLINE bool kc_branch(kc_context kc, uint point, uint frame, bool holds) {
  kc_count_point(kc, point, holds);
  KC_TRACED(kc_trace(kc, KC_EVENT(KC_EVENT_BRANCH, 0, point), frame, 0, holds));
  return holds;
}

KC_INLINE void kc_trace_at(kc_context kc, uint head, kc_object object, ulong address, ulong bits) {
  kc_trace(kc, head, kc_id(object.tag), address - object.base, bits);
}

KC_INLINE void kc_trace_access(kc_context kc, uint site, kc_object object, ulong address,
                               ulong bytes) {
  if (kc_space(object.tag) != KC_PRIVATE)
    kc_trace_at(kc, KC_EVENT(KC_EVENT_ACCESS, 0, site), object, address, bytes);
}

// A replay orders work-items by the barriers that they have passed, even while they were inactive.
KC_NOINLINE void kc_trace_inactive(kc_context kc, uint head) {
  if (kc->inactive)
    kc_trace(kc, head, 0, 0, 0);
}

KC_INLINE void kc_trace_birth(kc_context kc, kc_object object) {
  kc_trace(kc, KC_EVENT_BIRTH, kc_id(object.tag), 0, object.base);
}

// No buffer is empty, so an argument of no size is null.
KC_INLINE void kc_trace_pointer(kc_context kc, uint variable, kc_object object, ulong address) {
  uint id = kc_id(object.tag);
  kc_trace(kc, KC_EVENT_POINTER, variable, address - object.base,
           object.size == 0 && id < KC_OBJECT_UNKNOWN ? KC_OBJECT_NULL : id);
}

// `head` is without a size.
#define KC_TRACE_BYTES(name, space)                                                                \
  KC_UNMERGED KC_NOINLINE void name(kc_context kc, uint head, uint object, ulong offset,           \
                                    const volatile space void *value, uint count) {                \
    const volatile space uchar *bytes = (const volatile space uchar *)value;                       \
    for (uint i = 0; i < count && kc->is_traced; i += 8)                                           \
      kc_trace(                                                                                    \
          kc, head | min(count - i, 8u) << 4, object, offset + i,                                  \
          upsample((uint)KC_WORD_AT(bytes, i + 4, count), (uint)KC_WORD_AT(bytes, i, count)));     \
  }

KC_IN_EVERY_SPACE(KC_TRACE_BYTES, kc_trace_bytes)

// A group's work-items share out the elements of an async copy, and read them from its source.
#define KC_TRACE_COPY(name, space)                                                                 \
  KC_INLINE void kc_trace_copy_##name(kc_context kc, uint site, kc_object to, ulong address,       \
                                      ulong to_stride, const volatile space void *from,            \
                                      ulong from_stride, uint bytes, ulong count) {                \
    ulong x = get_local_size(0), y = get_local_size(1);                                            \
    for (ulong i = get_local_id(0) + x * (get_local_id(1) + y * get_local_id(2));                  \
         i < count && kc->is_traced; i += x * y * get_local_size(2))                               \
      kc_trace_bytes_##name(kc, KC_EVENT(KC_EVENT_WRITE, 0, site), kc_id(to.tag),                  \
                            address - to.base + i * to_stride * bytes,                             \
                            (const volatile space uchar *)from + i * from_stride * bytes, bytes);  \
  }

KC_TRACE_COPY(KC_GLOBAL, __global)
KC_TRACE_COPY(KC_LOCAL, __local)

KC_NOINLINE void kc_choose_group(kc_context kc, uint site) {
  if (kc_trace_status(kc)->chosen_group < ~(uint)kc->group)
    atomic_max(&kc_trace_status(kc)->chosen_group, ~(uint)kc->group);
  kc_trace(kc, KC_EVENT(KC_EVENT_CHOSEN, 0, site), 0, 0, 0);
}
