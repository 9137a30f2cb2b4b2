// The calls that wait for the device. None returns before the launches that ended are reported.
#include "runtime/layer/intercept.h"
#include "runtime/layer/launches/events.h"

#include <tuple>

namespace kcheck {
namespace {

constexpr int always_blocks = -1;

// `Blocking` is the position of the call's cl_bool that says whether it blocks.
template <auto Entry, int Blocking, typename Result, typename... Arguments>
Result call_and_catch_up(Arguments... arguments) {
  const Result result = (driver.*Entry)(arguments...);
  if constexpr (Blocking != always_blocks)
    if (std::get<Blocking>(std::tie(arguments...)) == CL_FALSE)
      return result;
  catch_up();
  return result;
}

template <auto Entry, int Blocking = always_blocks>
void intercept(cl_icd_dispatch &layer) {
  layer.*Entry = call_and_catch_up<Entry, Blocking>;
}

} // namespace

void intercept_waits(cl_icd_dispatch &layer) {
  using Table = cl_icd_dispatch;
  intercept<&Table::clFinish>(layer);
  intercept<&Table::clWaitForEvents>(layer);
  intercept<&Table::clEnqueueReadBuffer, 2>(layer);
  intercept<&Table::clEnqueueReadBufferRect, 2>(layer);
  intercept<&Table::clEnqueueReadImage, 2>(layer);
  intercept<&Table::clEnqueueWriteBuffer, 2>(layer);
  intercept<&Table::clEnqueueWriteBufferRect, 2>(layer);
  intercept<&Table::clEnqueueWriteImage, 2>(layer);
  intercept<&Table::clEnqueueMapBuffer, 2>(layer);
  intercept<&Table::clEnqueueMapImage, 2>(layer);
  intercept<&Table::clEnqueueSVMMap, 1>(layer);
  intercept<&Table::clEnqueueSVMMemcpy, 1>(layer);
}

} // namespace kcheck
