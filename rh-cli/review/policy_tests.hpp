// The policy's `tests:`, which the gate never reads.
#pragma once

#include "rh-cli/review/files.hpp"
#include "rh-cli/review/inquiry.hpp"

namespace rh::cli {

BOOST_DEFINE_ENUM_CLASS(Expectation, refused, approval, allowed)

// Its `who` is one caller, and its name may be empty.
struct PolicyTest : policy::Rule, policy::ActionList {
  Expectation expect = Expectation::refused;
};

std::vector<PolicyTest> parse_tests(const ReviewedFiles& files, Accounts& accounts);
// A line for each way in which it fails, to follow the test's name.
std::vector<std::string> failures_of(const PolicyTest& test, const Inquiry& inquiry,
                                     const ReviewedFiles& files);

}  // namespace rh::cli
