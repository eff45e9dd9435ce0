#include "SameSum/reduce/Accumulator.hpp"

#include <map>
#include <mutex>

#include "SameSum/support/Communicator.hpp"

namespace SameSum {
namespace Impl {
namespace {

constexpr const char* accumulator_call = "Accumulator";

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void merge_sums(void* in, void* in_out, int* count, MPI_Datatype* datatype) {
  int bytes = 0;
  MPI_Type_size(*datatype, &bytes);
  for (std::size_t n = 0; n < std::size_t{1} * *count * bytes / sizeof(LongSum); ++n)
    static_cast<LongSum*>(in_out)[n] += static_cast<const LongSum*>(in)[n];
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, which is when these are freed. That may be at exit.
class Handles {
 public:
  static Handles& get() {
    require_mpi(accumulator_call);
    static Handles& handles = *new Handles;
    return handles;
  }

  [[nodiscard]] MPI_Op op() const { return op_; }

  MPI_Datatype datatype(int count) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = datatypes_.try_emplace(count, MPI_DATATYPE_NULL);
    if (is_new) {
      constexpr int words = sizeof(LongSum) / sizeof(std::uint64_t);
      check_mpi(MPI_Type_contiguous(count * words, MPI_UINT64_T, &entry->second), accumulator_call);
      check_mpi(MPI_Type_commit(&entry->second), accumulator_call);
    }
    return entry->second;
  }

 private:
  Handles() {
    int key = 0;
    check_mpi(MPI_Op_create(&merge_sums, 1, &op_), accumulator_call);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &free_all, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
    MPI_Comm_free_keyval(&key);
  }

  static int free_all(MPI_Comm /*unused*/, int /*key*/, void* attribute, void* /*unused*/) {
    auto& handles = *static_cast<Handles*>(attribute);
    for (auto& entry : handles.datatypes_) MPI_Type_free(&entry.second);
    return MPI_Op_free(&handles.op_);
  }

  std::mutex mutex_;
  MPI_Op op_ = MPI_OP_NULL;
  std::map<int, MPI_Datatype> datatypes_;
};

}  // namespace

MPI_Datatype datatype_of_sums(int count) { return Handles::get().datatype(count); }

}  // namespace Impl

MPI_Op accumulator_op() { return Impl::Handles::get().op(); }

}  // namespace SameSum
