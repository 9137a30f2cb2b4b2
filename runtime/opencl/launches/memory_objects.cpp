#include "runtime/opencl/launches/memory_objects.h"

#include "runtime/opencl/intercept.h"
#include "runtime/opencl/launches/in_flight.h"
#include "runtime/opencl/session.h"

#include <list>
#include <map>
#include <unordered_map>

namespace kcheck {

// What can change is guarded by the table's mutex.
struct MemoryObject {
  ShadowedBuffer marked;
  std::shared_ptr<MemoryObject> parent;
  std::size_t allocation_bytes = 0;
  bool is_over_host_memory = false;
  bool must_go_promptly = false; // It has a destructor callback, or belongs to another API.

  // The application's, and one for each sub-buffer or image of it that has any.
  std::atomic<unsigned> references = 1;
  unsigned arguments = 0;
  std::shared_ptr<const OwnedBuffer> last_reference;
  std::shared_ptr<std::atomic<LaunchEnd>> last_launch;
};

namespace {

using Record = std::shared_ptr<MemoryObject>;

// For released arguments that no launch is using, each of which counts as at least the second.
constexpr std::size_t most_kept_bytes = 64 << 20;
constexpr std::size_t least_counted_bytes = 512 << 10;
constexpr std::size_t most_released_handles = 1 << 16;

// Of cl_ext_buffer_device_address, which older headers lack.
constexpr cl_mem_properties has_device_address = 0x5000;
constexpr cl_mem_info device_addresses = 0x5001;

struct Table {
  std::mutex mutex;
  std::unordered_map<cl_mem, Record> objects; // Released ones stay until their handle is reused.
  std::list<Record> kept;                     // Those with a last reference, newest first.
  std::map<cl_ulong, std::pair<cl_mem, std::weak_ptr<MemoryObject>>> by_address;
  std::size_t releases = 0;
  bool has_unseen_objects = false;

  Record find(cl_mem handle) {
    const auto found = objects.find(handle);
    if (found == objects.end())
      return nullptr;
    const bool is_gone = found->second->references == 0 && !found->second->last_reference;
    return is_gone && has_unseen_objects ? nullptr : found->second;
  }

  void forget_released() {
    releases = 0;
    std::erase_if(objects, [](const auto &entry) { return entry.second->references == 0; });
    std::erase_if(by_address, [](const auto &entry) { return entry.second.second.expired(); });
  }
};

Table &table() { return immortal<Table>(); }

bool may_be_kept(const MemoryObject &object, std::size_t &room) {
  for (const MemoryObject *member = &object; member != nullptr; member = member->parent.get())
    if (member->must_go_promptly)
      return false;
  if (object.arguments == 0 || object.references > 0)
    return false;
  if (object.last_launch && *object.last_launch == LaunchEnd::NotYet)
    return true;
  const std::size_t bytes = std::max(object.allocation_bytes, least_counted_bytes);
  if (object.is_over_host_memory || bytes > room)
    return false;
  room -= bytes;
  return true;
}

// A buffer with any other flag or property may get its contents by some extension's means.
bool is_plain(cl_mem_flags flags) {
  return (flags &
          ~cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                        CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY |
                        CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS}) == 0;
}

enum class Made : std::uint8_t { Buffer, SubBuffer, Image, ByOtherMeans };

void adopt(MemoryObject &object, const Record &parent, Made made, std::size_t start) {
  object.must_go_promptly |= !parent;
  if (!parent)
    return;
  ++parent->references;
  object.parent = parent;
  object.allocation_bytes = parent->allocation_bytes;
  object.is_over_host_memory = parent->is_over_host_memory;
  if (made == Made::SubBuffer)
    object.marked = {parent->marked.init_shadow, start, object.marked.size};
}

cl_mem add_object(cl_mem handle, Made made) {
  if (handle == nullptr)
    return nullptr;
  const auto get_info = driver.clGetMemObjectInfo;
  const auto flags = query<cl_mem_flags>(get_info, handle, CL_MEM_FLAGS);
  const auto size = query<std::size_t>(get_info, handle, CL_MEM_SIZE);
  const auto start = query<std::size_t>(get_info, handle, CL_MEM_OFFSET);
  auto *const parent = query<cl_mem>(get_info, handle, CL_MEM_ASSOCIATED_MEMOBJECT);

  const auto object = std::make_shared<MemoryObject>();
  object->marked.size = object->allocation_bytes = size;
  object->is_over_host_memory = (flags & CL_MEM_USE_HOST_PTR) != 0;
  object->must_go_promptly = made == Made::ByOtherMeans;
  if (made == Made::Buffer && is_plain(flags) && session().settings.checks.uninit)
    object->marked.init_shadow =
        std::make_shared<InitShadow>(query<cl_context>(get_info, handle, CL_MEM_CONTEXT), size,
                                     (flags & CL_MEM_COPY_HOST_PTR) != 0);
  if (parent != nullptr && made != Made::SubBuffer)
    if (const auto behind_image = init_shadow_of(parent).init_shadow)
      behind_image->give_up();

  const std::lock_guard lock(table().mutex);
  if (parent != nullptr)
    adopt(*object, table().find(parent), made, start);
  table().objects[handle] = object;
  return handle;
}

template <auto Entry, Made How, typename... Arguments>
cl_mem create(Arguments... arguments) {
  drop_released_objects();
  return add_object((driver.*Entry)(arguments...), How);
}

void note_addresses(cl_mem handle) {
  const auto addresses = query_list<cl_ulong>(driver.clGetMemObjectInfo, handle, device_addresses);
  const std::lock_guard lock(table().mutex);
  const Record object = table().find(handle);
  auto &known = table().by_address;
  for (const cl_ulong address : addresses) {
    known.erase(known.lower_bound(address), known.lower_bound(address + object->marked.size));
    known[address] = {handle, object};
  }
}

template <auto Entry, Made How, typename... Arguments>
cl_mem create_with_properties(cl_context context, const cl_mem_properties *properties,
                              Arguments... arguments) {
  if (properties == nullptr || *properties == 0)
    return create<Entry, How>(context, properties, arguments...);
  cl_mem handle = create<Entry, Made::ByOtherMeans>(context, properties, arguments...);
  for (; handle != nullptr && *properties != 0; properties += 2)
    if (*properties == has_device_address)
      note_addresses(handle);
  return handle;
}

cl_int retain_object(cl_mem handle) {
  const cl_int status = driver.clRetainMemObject(handle);
  const std::lock_guard lock(table().mutex);
  Record object = status == CL_SUCCESS ? table().find(handle) : nullptr;
  while (object && object->references++ == 0)
    object = object->parent;
  return status;
}

cl_int release_object(cl_mem handle) {
  std::unique_lock lock(table().mutex);
  const Record object = table().find(handle);
  if (object && object->references == 0 && object->last_reference)
    return CL_INVALID_MEM_OBJECT;
  Record allocation; // If this is the end of it.
  for (Record member = object; member && member->references > 0; member = member->parent) {
    if (--member->references > 0)
      break;
    allocation = member->parent ? nullptr : member;
  }

  const bool is_last = object && object->references == 0;
  const bool is_kept = is_last && object->arguments > 0 && !object->last_reference;
  if (is_kept) {
    object->last_reference = std::make_shared<OwnedBuffer>(handle);
    table().kept.push_front(object);
  }
  if (is_last && ++table().releases > most_released_handles)
    table().forget_released();
  lock.unlock();

  if (allocation && allocation->marked.init_shadow)
    allocation->marked.init_shadow->give_up();
  if (!is_kept)
    return driver.clReleaseMemObject(handle);
  drop_released_objects();
  return CL_SUCCESS;
}

cl_int set_destructor_callback(cl_mem handle, void(CL_CALLBACK *notify)(cl_mem, void *),
                               void *data) {
  {
    const std::lock_guard lock(table().mutex);
    if (const Record object = table().find(handle))
      object->must_go_promptly = true;
  }
  drop_released_objects();
  return driver.clSetMemObjectDestructorCallback(handle, notify, data);
}

template <auto Entry, Made How>
void intercept(cl_icd_dispatch &layer) {
  layer.*Entry = create<Entry, How>;
}

} // namespace

ShadowedBuffer init_shadow_of(cl_mem buffer) {
  const std::lock_guard lock(table().mutex);
  const Record object = table().find(buffer);
  return object && object->references > 0 ? object->marked : ShadowedBuffer();
}

std::pair<cl_mem, std::uint64_t> buffer_at(cl_ulong address) {
  const std::lock_guard lock(table().mutex);
  const auto after = table().by_address.upper_bound(address);
  if (after == table().by_address.begin())
    return {};
  const auto &[start, buffer] = *std::prev(after);
  const Record object = buffer.second.lock();
  if (!object || object->references == 0 || address - start > object->marked.size)
    return {};
  return {buffer.first, address - start};
}

std::shared_ptr<const ObjectArgument> ObjectArgument::find(cl_mem handle, bool is_watched) {
  const std::lock_guard lock(table().mutex);
  const Record object = table().find(handle);
  if (!object)
    return nullptr;
  object->arguments += is_watched ? 1 : 0;
  return std::make_shared<ObjectArgument>(object, is_watched);
}

ObjectArgument::ObjectArgument(std::shared_ptr<MemoryObject> object, bool is_watched)
    : object_(std::move(object)), is_watched_(is_watched), was_set_after_release_(is_released()) {}

ObjectArgument::~ObjectArgument() {
  std::unique_lock lock(table().mutex);
  if (is_watched_ && --object_->arguments == 0 && object_->last_reference) {
    lock.unlock();
    drop_released_objects();
  }
}

const ShadowedBuffer &ObjectArgument::marked() const { return object_->marked; }

bool ObjectArgument::is_released() const { return is_watched_ && object_->references == 0; }

std::shared_ptr<const OwnedBuffer> ObjectArgument::last_reference() const {
  const std::lock_guard lock(table().mutex);
  return object_->last_reference;
}

void ObjectArgument::note_use(const LaunchInFlight &launch) const {
  const std::lock_guard lock(table().mutex);
  object_->last_launch = launch.end;
}

void drop_released_objects() {
  std::vector<std::shared_ptr<const OwnedBuffer>> dropped; // After the lock: the driver calls back.
  const std::lock_guard lock(table().mutex);
  std::size_t room = most_kept_bytes;
  table().kept.remove_if([&](const Record &object) {
    if (!may_be_kept(*object, room))
      dropped.push_back(std::move(object->last_reference));
    return !object->last_reference;
  });
}

void expect_unseen_objects() {
  const std::lock_guard lock(table().mutex);
  table().has_unseen_objects = true;
}

void intercept_memory_objects(cl_icd_dispatch &layer) {
  using Calls = cl_icd_dispatch;
  using enum Made;
  intercept<&Calls::clCreateBuffer, Buffer>(layer);
  intercept<&Calls::clCreateSubBuffer, SubBuffer>(layer);
  intercept<&Calls::clCreateImage, Image>(layer);
  intercept<&Calls::clCreateImage2D, Image>(layer);
  intercept<&Calls::clCreateImage3D, Image>(layer);
  intercept<&Calls::clCreatePipe, ByOtherMeans>(layer);
  intercept<&Calls::clCreateFromGLBuffer, ByOtherMeans>(layer);
  intercept<&Calls::clCreateFromGLRenderbuffer, ByOtherMeans>(layer);
  intercept<&Calls::clCreateFromGLTexture, ByOtherMeans>(layer);
  intercept<&Calls::clCreateFromGLTexture2D, ByOtherMeans>(layer);
  intercept<&Calls::clCreateFromGLTexture3D, ByOtherMeans>(layer);
  intercept<&Calls::clCreateFromEGLImageKHR, ByOtherMeans>(layer);
  layer.clCreateBufferWithProperties =
      create_with_properties<&Calls::clCreateBufferWithProperties, Buffer>;
  layer.clCreateImageWithProperties =
      create_with_properties<&Calls::clCreateImageWithProperties, Image>;
  layer.clRetainMemObject = retain_object;
  layer.clReleaseMemObject = release_object;
  layer.clSetMemObjectDestructorCallback = set_destructor_callback;
}

} // namespace kcheck
