// The values of watch expressions come with a launch's prints, and need no observer.
#include "runtime/common/settings/watches.h"
#include "runtime/observers/observers.h"

namespace kcheck {
namespace {

class Watches final : public LaunchObserver {
public:
  using LaunchObserver::LaunchObserver;

  void on_program(const std::shared_ptr<InstrumentedProgram> &program) override {
    note_watches(session_.settings.journal_dir, program->rewrite.manifest.watches);
  }
};

} // namespace

std::unique_ptr<LaunchObserver> make_watches(Session &session) {
  return std::make_unique<Watches>(session);
}

} // namespace kcheck
