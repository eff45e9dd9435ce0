#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace Bench {

/// An operation and its settings, as in "sum_boundary cells=128 box=32".
class Case {
 public:
  explicit Case(const std::string& text);

  [[nodiscard]] const std::string& operation() const { return operation_; }
  /// The settings as they were given.
  [[nodiscard]] const std::string& label() const { return label_; }

  // These throw if the value is not one that is allowed.
  std::int64_t number(const std::string& key, std::int64_t otherwise, std::int64_t least, std::int64_t most);
  int small_number(const std::string& key, int otherwise, int least, int most) {
    return static_cast<int>(number(key, otherwise, least, most));
  }
  /// The first choice is the default.
  std::string choice(const std::string& key, const std::vector<std::string>& choices);
  std::string text(const std::string& key);

  /// Throws if a setting was given that nothing asked for.
  void require_all_used() const;

 private:
  [[noreturn]] void refuse(const std::string& why) const;

  std::string operation_;
  std::string label_;
  std::map<std::string, std::string> settings_;
  std::set<std::string> asked_;
};

/// A call to time, with what it needs already built.
struct Prepared {
  std::function<void()> call;
  std::function<std::size_t()> bytes{};  // of the plan, if there is one
  std::function<std::int64_t()> messages{};
};

/// Registers OPERATION/VARIANT/SETTINGS. It reports the wall time of the slowest rank, with a fence after each call.
void add_variant(const Case& given, const std::string& variant, const std::function<Prepared()>& prepare);

/// A case's input is built when a variant first needs it, and freed when another case starts.
std::shared_ptr<void> shared_input(const void* owner, const std::function<std::shared_ptr<void>()>& build);
void free_inputs();

template <class Input, class Settings>
class LazyInput {
 public:
  explicit LazyInput(const Settings& settings) : settings_(std::make_shared<Settings>(settings)) {}

  [[nodiscard]] Input& get() const {
    return *static_cast<Input*>(
        shared_input(settings_.get(), [&] { return std::make_shared<Input>(*settings_); }).get());
  }

 private:
  std::shared_ptr<const Settings> settings_;
};

void add_mesh_case(Case& given);
void add_deposit_case(Case& given);
void add_esirkepov_case(Case& given);
void add_scatter_case(Case& given);
void add_reduce_case(Case& given);
void add_allreduce_case(Case& given);
void add_fingerprint_case(Case& given);
void add_flat_deposit_case(Case& given);
void add_plan_share_case(Case& given);
void add_particle_to_mesh_case(Case& given);  // only with AMReX

}  // namespace Bench
