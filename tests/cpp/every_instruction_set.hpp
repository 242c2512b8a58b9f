// Repeating tests on every instruction set that the machine has.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <unbraid/instruction_set.hpp>
#include <unbraid/types.hpp>

namespace unbraid::test {

class EveryInstructionSet : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { use_instruction_set(GetParam()); }
  void TearDown() override { use_instruction_set(instruction_sets().back()); }
};

inline auto every_instruction_set() { return testing::ValuesIn(instruction_sets()); }

/// The same within one test, which may be a typed one.
template <class Check>
void on_every_instruction_set(const Check& check) {
  const std::string before(instruction_set());
  for (const auto& name : instruction_sets()) {
    SCOPED_TRACE(name);
    use_instruction_set(name);
    check();
  }
  use_instruction_set(before);
}

/// Standard normal entries.
inline Eigen::MatrixXd normal_matrix(Index rows, Index columns, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return normal(random); });
}

template <class A, class B>
double largest_difference(const A& a, const B& b) {
  return (a - b).cwiseAbs().template maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace unbraid::test
