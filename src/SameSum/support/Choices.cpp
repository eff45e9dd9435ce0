#include "SameSum/support/Choices.hpp"

#include <array>
#include <cctype>
#include <string>
#include <utility>

#include "SameSum/support/Error.hpp"

namespace SameSum {
namespace {

template <class Choice, std::size_t Count>
using Names = std::array<std::pair<std::string_view, Choice>, Count>;

constexpr Names<Op, 4> op_names{{{"deterministic", ADD_DETERMINISTIC},
                                 {"atomic", ADD_ATOMIC},
                                 {"add_deterministic", ADD_DETERMINISTIC},
                                 {"add_atomic", ADD_ATOMIC}}};
constexpr Names<Strategy, 4> strategy_names{{{"auto", Strategy::Auto},
                                             {"coloring", Strategy::Coloring},
                                             {"gather_sort", Strategy::GatherSort},
                                             {"per_box", Strategy::PerBox}}};
constexpr Names<Transport, 3> transport_names{
    {{"auto", Transport::Auto}, {"direct", Transport::Direct}, {"staged", Transport::Staged}}};
constexpr Names<Wall, 3> wall_names{{{"even", Wall::Even}, {"odd", Wall::Odd}, {"drop", Wall::Drop}}};

std::string plain(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name)
    if (c != '_' && c != '-' && std::isspace(c) == 0) letters += static_cast<char>(std::tolower(c));
  return letters;
}

template <class Choice, std::size_t Count>
Choice parse(const char* call, const Names<Choice, Count>& names, std::string_view given) {
  std::string valid;
  for (const auto& [name, choice] : names) {
    if (plain(name) == plain(given)) return choice;
    valid.append(valid.empty() ? "" : ", ").append(name);
  }
  Impl::fail(call, "'", given, "' is unknown; use one of: ", valid);
}

template <class Choice, std::size_t Count>
std::string_view name_of(const Names<Choice, Count>& names, Choice given) {
  for (const auto& [name, choice] : names)
    if (choice == given) return name;
  return "unset";
}

}  // namespace

Op parse_op(std::string_view name) { return parse("parse_op", op_names, name); }
Strategy parse_strategy(std::string_view name) { return parse("parse_strategy", strategy_names, name); }
Transport parse_transport(std::string_view name) { return parse("parse_transport", transport_names, name); }
Wall parse_wall(std::string_view name) { return parse("parse_wall", wall_names, name); }

std::string_view to_string(Op op) { return name_of(op_names, op); }
std::string_view to_string(Strategy strategy) { return name_of(strategy_names, strategy); }
std::string_view to_string(Transport transport) { return name_of(transport_names, transport); }
std::string_view to_string(Wall wall) { return name_of(wall_names, wall); }

}  // namespace SameSum
