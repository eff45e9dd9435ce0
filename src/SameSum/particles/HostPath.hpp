#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "SameSum/particles/BucketSorter.hpp"
#include "SameSum/particles/HostWindow.hpp"
#include "SameSum/particles/Outlets.hpp"

namespace SameSum::Impl {

/// The host's own inner loops, which Strategy::Auto takes there. Each thread sums its share of the particles in
/// private memory, and adds whole blocks to the pages.
class HostPath {
 public:
  struct Worker {
    HostWriter writer;
    BucketSorter sorter;  // for the built-in shapes
    HostWindow window;    // for everything else
  };

  /// Deposits particles `first` to `last` of a job.
  using Share = std::function<void(Worker& worker, const Job& job, std::int64_t first, std::int64_t last)>;

  /// `target` must stay where it is until the workers are flushed or discarded.
  void start(const Target& target, const Span& reached, int workers);

  /// One thread's part.
  void work(const Job& job, const Share& share, int worker, int workers);

  void flush(int worker) { workers_[worker]->window.flush(); }
  void discard();

  [[nodiscard]] HostWindow* const* windows() const { return windows_.data(); }
  [[nodiscard]] int worker_count() const { return static_cast<int>(workers_.size()); }
  [[nodiscard]] std::size_t bytes() const;

 private:
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<HostWindow*> windows_;
  std::vector<std::atomic<bool>> locks_;
  std::atomic<bool> has_failed_ = false;  // a worker may then be in any state
};

template <int Dim>
struct HostWindowOutlet : Reporter {
  const HostWindow::Handle& window;

  KOKKOS_FORCEINLINE_FUNCTION void add([[maybe_unused]] const Index& index, [[maybe_unused]] int component,
                                       [[maybe_unused]] double term) const {
    KOKKOS_IF_ON_HOST((window.add<Dim>(index, component, term);))
  }
};

struct WriterOutlet : Reporter {
  const HostWriter& writer;

  KOKKOS_FORCEINLINE_FUNCTION void add([[maybe_unused]] const Index& index, [[maybe_unused]] int component,
                                       [[maybe_unused]] double term) const {
    KOKKOS_IF_ON_HOST(
        (writer.add_term(index.minus<3>(writer.target().frame.first_index).narrowed(), component, term, particle);))
  }
};

/// Runs the user's kernel once for each particle, for all components.
template <class Source>
void run_kernel_on_host(const Source& source, HostPath::Worker& worker, const Job& job, std::int64_t first,
                        std::int64_t last) {
  constexpr int dimensions = Source::dimensions;
  for_each_list_part(job.lists, first, last, [&](int number, std::int64_t begin, std::int64_t end) {
    const auto& list = job.lists.object<typename Source::List>(number);
    const ListHeader header = job.lists.headers[number];
    for (auto particle = begin; particle < end; ++particle) {
      const Request request{particle - header.first_particle, particle, 0, 0};
      Located at;
      if (!source.read(job.target, list, request.index, particle, at)) continue;
      const Care care = job.lists.care_for<dimensions>(job.target, header, at.cell, particle);
      if (care == Care::Windows) {
        const HostWindow::Handle window(worker.window);
        HostWindowOutlet<dimensions> summed{{job.target, particle}, window};
        source.template run<true>(job, list, request, at, summed);
      } else if (care == Care::EachTerm) {
        WriterOutlet checked{{job.target, particle}, worker.writer};
        source.template run<true>(job, list, request, at, checked);
      }
    }
  });
}

}  // namespace SameSum::Impl
