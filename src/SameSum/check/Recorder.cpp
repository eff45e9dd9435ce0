#include "SameSum/check/Recorder.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "SameSum/check/LogLines.hpp"

namespace SameSum {

class Recorder::Log {
 public:
  Log(MPI_Comm original, const char* path) : comm(original, "Recorder") {
    comm.collectively("Recorder", [&] {
      if (comm.rank() != 0) return;
      // Only a run's first recorder wipes the log. All append, since several may be alive at once.
      static std::string opened_before;
      path_ = path;
      const std::unique_ptr<std::FILE, Close> wiped(opened_before == path_ ? nullptr : std::fopen(path, "wb"));
      file_.reset(std::fopen(path, "ab"));
      opened_before = path_;
      put("Recorder", Impl::first_log_line(Impl::Communicator::borrowed(MPI_COMM_WORLD, "Recorder").size()));
    });
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  ~Log() {
    if (!file_ || has_failed_ || std::uncaught_exceptions() > exceptions_before_) return;
    const std::string fault = Impl::fault_of("Recorder", [&] { put("Recorder", Impl::last_log_line()); });
    if (!fault.empty()) std::fprintf(stderr, "%s\n", fault.c_str());
  }

  void put(const char* caller, const std::string& line) {
    if (file_ && std::fwrite(line.data(), 1, line.size(), file_.get()) == line.size() && std::fflush(file_.get()) == 0)
      return;
    has_failed_ = true;
    Impl::fail(caller, "cannot write ", path_, ": ", std::strerror(errno), "; set SAMESUM_LOG to another file");
  }

  Impl::Communicator comm;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  bool has_failed_ = false;
  int exceptions_before_ = std::uncaught_exceptions();
};

Recorder::Recorder(MPI_Comm comm) {
  const Impl::Communicator ranks = Impl::Communicator::borrowed(comm, "Recorder");
  const char* path = std::getenv("SAMESUM_LOG");
  std::int64_t is_named = ranks.rank() == 0 && path != nullptr && *path != '\0' ? 1 : 0;
  ranks.reduce({&is_named, 1}, MPI_MAX);
  if (is_named != 0) log_ = std::make_unique<Log>(comm, path);
}

Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

MPI_Comm Recorder::comm() const { return log_->comm.get(); }

void Recorder::require_same_ranks(const Impl::FieldPart& field) const {
  if (!log_->comm.has_ranks_of(Impl::usable_field(call, field).layout->comm))
    Impl::fail(call, "the field and the recorder are on different ranks; build both on one communicator");
}

void Recorder::record(std::string_view label, std::int64_t step, double value) {
  if (!is_on()) return;
  Impl::Findings findings(1, true);
  findings.summaries[0].hash =
      Impl::Hash::of(Impl::key_step, Impl::WordType::of<double>().canonical(Impl::bits_of(value)));
  findings.summaries[0].widen_to(value);
  findings.sums[0].add_term(value);
  write(label, step, findings);
}

void Recorder::write(std::string_view label, std::int64_t step, const Impl::Findings& findings,
                     const Impl::LayoutData* layout, Compare compare) {
  log_->comm.collectively(call, [&] {
    if (log_->comm.rank() == 0)
      log_->put(call, Impl::checkpoint_line(label, step, findings, layout, compare == Compare::OnEqualBoxes));
  });
}

}  // namespace SameSum
