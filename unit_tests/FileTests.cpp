#include <sstream>

#include "common/AmrexFiles.hpp"
#include "support/Checks.hpp"

namespace Tests {
namespace {

std::vector<double> numbers_in(const std::string& text) {
  std::istringstream in(text);
  std::vector<double> numbers;
  for (const auto& particle : Examples::read_particles(in, "file")) {
    numbers.insert(numbers.end(), particle.position.begin(), particle.position.end());
    numbers.push_back(particle.mass);
  }
  return numbers;
}

TEST(ParticleFiles, ReadTheSameHoweverTheyAreSaved) {
  const std::vector<double> expected{0.5, 1, 2, 3e9, 4, 5, 6, -0.25};
  for (const char* text : {"2\n0.5 1 2 3e9\n4 5 6 -0.25\n", "2\r\n0.5\t1\t2\t3E+09\r\n\r\n 4 5  6 -.25 ",
                           "\xEF\xBB\xBF\n2\n+0.5 1. 2 3e9 7\n4 5 6 -0.25 8\n\n"})
    EXPECT_EQ(numbers_in(text), expected) << text;
  EXPECT_EQ(numbers_in("0\n"), std::vector<double>{});
}

TEST(ParticleFiles, NameTheLineOfAFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "file, line 1: the file is empty"},
      {"1\r1 2 3 4\r", "line 1: lines end in a bare carriage return"},
      {"many\n", "line 1: expected a count, but found 'many'"},
      {"-1\n", "line 1: expected a count"},
      {"1 2 3 4\n", "line 1: expected only the number of particles"},
      {"99999999999\n1 2 3 4\n", "line 2: the file ends after 1 of its 99999999999 particles"},
      {"2\n1 2 3 4 5\n\n1 2 3 4\n", "line 4: found 4 numbers, but the lines before have 5"},
      {"1\n1,2,3,4\n", "line 2: expected x, y, z and a mass"},
      {"1\n1 2 3,5 4\n", "line 2: expected a finite number, but found '3,5'"},
      {"1\n1 nan 3 4\n", "line 2: expected a finite number"},
      {"1\n1 2 3 4\n1 2 3 4\n", "line 3: there are more than the 1 particles"},
      {std::string("1\0\n\0", 4), "line 1: this is not plain text"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(refuses<std::runtime_error>(fault.second, [&] { numbers_in(fault.first); }));
  EXPECT_TRUE(refuses<std::runtime_error>("cannot read", [] { Examples::read_particles("no such file"); }));
}

TEST(BoxFiles, ReadAPrintedBoxArray) {
  const auto boxes_in = [](const std::string& text) {
    std::istringstream in(text);
    return Examples::read_boxes(in, "file");
  };
  const std::vector<SameSum::Box<3>> expected{{{-8, 0, 0}, {-1, 7, 7}}, {{0, 0, 0}, {7, 7, 15}}};
  EXPECT_EQ(boxes_in("(2 0\r\n((-8,0,0) (-1,7,7) (0,0,0))\r\n\t((0,0,0) (7,7,15) (0,0,0))\r\n)\r\n"), expected);
  EXPECT_TRUE(refuses<std::runtime_error>("line 2: expected ((low)", [&] { boxes_in("(1 0\n((0,0,0) (7,7"); }));
  EXPECT_TRUE(
      refuses<std::runtime_error>("line 2: the box is nodal", [&] { boxes_in("(1 0\n((0,0,0) (8,8,8) (1,1,1))\n)"); }));
}

}  // namespace
}  // namespace Tests
