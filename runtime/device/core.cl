// What every check shares: one work-item's context, objects, and the table of records.
#include "records.h"
#ifdef KC_TRACES
#include "trace.h"
#endif

#if __OPENCL_C_VERSION__ >= 120
#define KC_STATIC static
#else
#define KC_STATIC
#endif
#define KC_INLINE KC_STATIC __attribute__((always_inline))
// Out of line, to keep builds short. These never ask for an id: PoCL would inline them for it.
#define KC_NOINLINE KC_STATIC __attribute__((noinline))
#define KC_COLD KC_STATIC __attribute__((noinline, cold))
#ifdef KC_BUILD_QUICKLY
#define KC_NOINLINE_IF_QUICK KC_NOINLINE
#else
#define KC_NOINLINE_IF_QUICK KC_INLINE
#endif
#define KC_LIKELY(condition) __builtin_expect(!!(condition), 1)

typedef volatile __global uint *kc_words;

enum { KC_PRIVATE, KC_GLOBAL, KC_CONSTANT, KC_LOCAL, KC_GENERIC };

// A pointer's provenance: the object that it was derived from. Each pointer is passed with one.
typedef struct {
  ulong base;
  ulong size;
  kc_words cells;              // Its shadow cells; see races.cl.
  __global uchar *shared_init; // See uninit.cl. Both are null if all of it has been written.
  __private uchar *own_init;
  uint tag; // flags:3 | cell words:4 | granule shift:3 | space:2 | id:20
  // The properties of an argument that can make an access faulty even though it is in bounds.
  // base's lowest byte:8 | the lowest bytes of base and pointer, or-ed:8 | KC_FORBIDS flags:8
  uint hazards;
} kc_object;

KC_INLINE uint kc_id(uint tag) { return tag & 0xfffff; }
KC_INLINE uint kc_space(uint tag) { return tag >> 20 & 3; }
KC_INLINE uint kc_granule_shift(uint tag) { return tag >> 22 & 7; }
KC_INLINE uint kc_cell_words(uint tag) { return tag >> 25 & 15; }
KC_INLINE uint kc_flags(uint tag) { return tag >> 29; }

typedef struct {
  __global const struct kc_launch *launch;
  volatile __global struct kc_status *status;
  volatile __global struct kc_signal *signal;
  uint ticket;
  kc_words shadow;
  kc_words later_parts[KC_SHADOW_PARTS - 1];
  kc_words pool_slot;
  uint local_init_value;
  ulong item;
  kc_object returned; // The provenance of the pointer that the last call returned.
  __private struct kc_directory *directory;

  // Races. See races.cl for actors.
  uint global_actor, local_actor;
  uint item_mask, group_mask;
  uint barriers, last_barrier;
  uint has_barriers;                                 // Set only where cells can be small.
  __private uchar *stored;                           // The value being written.
  uint lane_mask, global_step_mask, local_step_mask; // Set only where sub-groups have barriers.
  uint sub_group_size, sub_groups_in_row, row_size;
  __private struct kc_copies *copies; // Set only where there are async copies.

  // Loops.
  uint stopped, group_stopped, group_barriers;
  uint has_noticed, reports_values;
  uint sampled_site, sample_count;
  __private ulong *sample;
  ulong samples[KC_LOOP_SAMPLES][KC_LOOP_VARIABLES];
  uint saved_site, repeats; // The loop whose state is saved, and whether that has come back.
  ulong saved[KC_LOOP_VARIABLES], saved_rounds;
  uint group_checkpoints, group_size;
  kc_words group_words;

  // Barriers.
  uint inactive; // The point at which the work-item becomes active again, or 0 if it is.
  uint parting, votes, local_id, all_active;

  bool writes_unseen; // The kernel has writes that are not tracked, so no read is reported.

#ifdef KC_TRACES
  __global const struct kc_trace_plan *trace_plan;
  __global struct kc_event *next_event;
  kc_words counters;
  ulong group;
  uint is_traced, events_left, chunks_taken, traced_items;
#endif
#ifdef KC_MAPS_FAULTS
  uint map_cell, map_words; // See fault_map.h.
#endif
#ifdef KC_WATCHES
  uint is_in_watch, watch_faults; // See watch.cl.
#endif
} kc_work_item;

typedef __private kc_work_item *kc_context;

// Checks and traces ignore all that a watch expression does, even in the functions that it calls.
#ifdef KC_WATCHES
#define KC_IS_IN_WATCH(kc) ((kc)->is_in_watch)
#else
#define KC_IS_IN_WATCH(kc) false
#endif

#ifdef KC_TRACES
#define KC_EVENT(kind, size, number) ((kind) | (size) << 4 | (uint)(number) << 8)
KC_NOINLINE void kc_trace(kc_context kc, uint head, uint object, ulong offset, ulong bits);
#endif

enum {
  KC_GROUP_POOL_SLOT,
  KC_GROUP_STARTED,
  KC_GROUP_STOPS_AT,
  KC_GROUP_ACTIVE,
  KC_GROUP_INACTIVE = KC_GROUP_ACTIVE + 2,
  KC_GROUP_BROADCAST = KC_GROUP_INACTIVE + 2,
  KC_GROUP_CHECKPOINT = KC_GROUP_BROADCAST + 2
};

KC_INLINE void kc_converge(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

KC_INLINE ulong kc_group(void) {
  return get_group_id(0) +
         get_num_groups(0) * (get_group_id(1) + (ulong)get_num_groups(1) * get_group_id(2));
}

// Groups at the edge of a non-uniform range are smaller; ids are counted as in a whole group.
KC_INLINE uint kc_whole_local_size(uint dimension) {
#if __OPENCL_C_VERSION__ >= 200
  return get_enqueued_local_size(dimension);
#else
  return get_local_size(dimension);
#endif
}

KC_INLINE uint kc_local_id(void) {
  return get_local_id(0) +
         kc_whole_local_size(0) * (get_local_id(1) + kc_whole_local_size(1) * get_local_id(2));
}

// These two count in the group's actual size, for work that its work-items share out.
KC_INLINE uint kc_items_in_group(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

KC_INLINE uint kc_item_in_group(void) {
  return get_local_id(0) +
         get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

KC_INLINE void kc_start(kc_context kc, __global const void *launch, __global void *state,
                        __global void *signal, uint ticket, __global void *shadow) {
  kc->launch = (__global const struct kc_launch *)launch;
  kc->status = (volatile __global struct kc_status *)state;
  kc->signal = (volatile __global struct kc_signal *)signal;
  kc->ticket = ticket;
  kc->shadow = (kc_words)shadow;
#ifdef KC_WATCHES
  kc->is_in_watch = kc->watch_faults = 0;
#endif
  ulong x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1),
        z = get_global_id(2) - get_global_offset(2);
  kc->item = x + get_global_size(0) * (y + get_global_size(1) * z);
  if (kc->item == 0) {
    if (signal)
      kc->signal->started = ticket;
    kc->status->local_size[0] = kc_whole_local_size(0);
    kc->status->local_size[1] = kc_whole_local_size(1);
    kc->status->local_size[2] = kc_whole_local_size(2);
  }
}

KC_INLINE kc_words kc_words_of_group(kc_context kc) {
  return kc->shadow + kc->launch->groups_at + kc_group() * KC_GROUP_WORDS;
}

KC_INLINE volatile __global struct kc_record *kc_records(kc_context kc) {
  return (volatile __global struct kc_record *)(kc->status + 1);
}

// Counted in bytes: rusticl loses the subscripts of a pointer that was cast from one to a struct
// that starts with a word.
KC_INLINE kc_words kc_state_words(kc_context kc, ulong bytes) {
  return (kc_words)((volatile __global char *)kc->status + bytes);
}

KC_INLINE uint kc_mix(uint bits) {
  bits = (bits ^ bits >> 16) * 0x85ebca6bu;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
  return bits ^ bits >> 16;
}

// Returns whether this call filled the record.
KC_COLD bool kc_write_record(kc_context kc, uint site, uint kind, uint detail, ulong a, ulong b,
                             ulong c, ulong d) {
#if defined KC_TRACES && !defined KC_COUNTS_POINTS
  kc_trace(kc, KC_EVENT(KC_EVENT_FINDING, 0, site), 0, 0, kind);
#endif
  uint slots = kc->launch->record_slots;
  uint key = kc_mix(kc_mix(site << 5 | kind) + detail);
  key += key == 0;
  // Pairs of sites can outnumber the table, so they leave half of it to the other kinds, and
  // warnings leave room for errors.
  bool is_pair = kind >= KC_RACE && kind <= KC_NEIGHBOURING_LANE;
  uint room = !is_pair ? slots : kind == KC_RACE ? slots / 2 : slots / 4;
  for (uint probe = 0; probe < slots; probe++) {
    volatile __global struct kc_record *record = kc_records(kc) + ((key + probe) & (slots - 1));
    uint owner = record->key;
    if (owner == 0) {
      if (kc->status->records >= room)
        break;
      owner = atomic_cmpxchg(&record->key, 0u, key);
    }
    if (owner == 0) {
      atomic_inc(&kc->status->records);
      record->site = site;
      record->kind = kind;
      record->detail = detail;
      record->item = kc->item;
      record->values[0] = a;
      record->values[1] = b;
      record->values[2] = c;
      record->values[3] = d;
    }
    if (owner == 0 || owner == key) {
#ifdef KC_MAPS_FAULTS
      ulong word = (ulong)kc->launch->print_words + ((key + probe) & (slots - 1)) * kc->map_words +
                   kc->map_cell / 32;
      atomic_or(kc_state_words(kc, sizeof(struct kc_status) + slots * sizeof *record + 4 * word),
                1u << kc->map_cell % 32);
#endif
      if (atomic_inc(&record->count_low) == 0xffffffffu)
        atomic_inc(&record->count_high);
      return owner == 0;
    }
  }
  atomic_inc(&kc->status->dropped_records);
  return false;
}

// Once a loop has been cut, values are wrong and so would the findings be.
KC_COLD void kc_report(kc_context kc, uint site, uint kind, uint detail, ulong a, ulong b, ulong c,
                       ulong d) {
#ifdef KC_WATCHES
  kc->watch_faults |= 1u << kind;
#endif
  if (!kc->status->stopped && !KC_IS_IN_WATCH(kc))
    kc_write_record(kc, site, kind, detail, a, b, c, d);
}

// On a driver that allows only so many iterations in all, every loop then ends after its first.
KC_INLINE void kc_notice_cut_loops(kc_context kc) {
  volatile uint rounds = 0;
  while (rounds < 3 + kc->launch->zero)
    rounds++;
  if (rounds < 3)
    atomic_or(&kc->status->gaps, (uint)KC_GAP_LOOPS_CUT);
}

KC_INLINE kc_object kc_variable(uint id, uint space, ulong base, ulong size) {
  kc_object object;
  object.base = base;
  object.size = size;
  object.cells = 0;
  object.shared_init = 0;
  object.own_init = 0;
  object.tag = space << 20 | id;
  object.hazards = 0;
  return object;
}

// PoCL gives a variable in local memory its place only within the kernel itself, so its address
// must not be a constant that the compiler can carry into a helper.
KC_INLINE __local void *kc_local_room(kc_context kc, volatile __local const void *variable) {
  return (__local char *)variable + kc->launch->zero;
}

// Intel's CPU compiler crashes where it sees that a generic pointer has the same offset into each
// work-item's private array, so it is kept from seeing that.
#ifdef cl_intel_vec_len_hint
#define KC_UNSEEN_ZERO kc->launch->zero
#else
#define KC_UNSEEN_ZERO 0
#endif

// On a kernel that computes the same whether or not that compiler takes the time to vectorise it.
#if defined cl_intel_vec_len_hint && defined KC_BUILD_QUICKLY
#define KC_ANY_WIDTH __attribute__((intel_vec_len_hint(1)))
#else
#define KC_ANY_WIDTH
#endif

KC_INLINE kc_object kc_nothing(uint id) { return kc_variable(id, KC_PRIVATE, 0, 0); }

KC_INLINE __global const struct kc_binding *kc_binding_at(kc_context kc, uint index) {
  return (__global const struct kc_binding *)(kc->launch + 1) + index;
}

KC_INLINE kc_object kc_argument(kc_context kc, uint binding, uint id, uint space, ulong pointer) {
  __global const struct kc_binding *bound = kc_binding_at(kc, binding);
  kc_object object = kc_variable(id, space, pointer - bound->pointer_offset, bound->size);
  // The compiler takes a kernel's argument to be aligned, so the shift hides where it came from.
  uchar low = pointer >> kc->launch->zero, base = low - bound->pointer_offset;
  if (space != KC_LOCAL)
    object.hazards = base << 16 | (base | low) << 8 | bound->flags;
  return object;
}

KC_INLINE bool kc_holds(kc_object object, ulong address, ulong bytes) {
  ulong offsets = object.size < bytes ? 0 : object.size - bytes + 1;
  return address - object.base < offsets;
}

// The bytes from the first to the last of `count` elements, or more than any object has.
KC_INLINE ulong kc_span(ulong count, ulong stride, ulong element) {
  ulong too_much = 1UL << 62;
  if (count > 1 && stride > too_much / element / count)
    return too_much;
  return ((count - 1) * stride + 1) * element;
}
