// What an approver needs to judge a plan by, kept apart by whose word it is.
#pragma once

#include "common/client/gate.hpp"
#include "common/client/reads.hpp"

namespace rh::cli {

// A part that is null could not be read, and a note says why.
struct ReaderFacts {
  std::optional<readings::HealthReport> health;
  std::optional<readings::Boot> boot;
  std::optional<readings::VirtualMedia> vmedia;
  readings::Notes notes;
};
RH_FIELDS(ReaderFacts, health, boot, vmedia, notes)

struct RequesterFacts {
  std::string reason;
};
RH_FIELDS(RequesterFacts, reason)

struct ApproverContext {
  calls::MachineFacts gate;
  ReaderFacts reader;
  RequesterFacts requester;
};
RH_FIELDS(ApproverContext, gate, reader, requester)

// One for each plan. A BMC that does not answer costs a short wait, and hides nothing else.
std::vector<ApproverContext> contexts_of(const wire::DaemonClient& reader,
                                         const std::vector<client::PlanView>& plans);

std::vector<std::string> in_words(const calls::MachineFacts& facts);
std::vector<std::string> in_words(const ReaderFacts& facts);

}  // namespace rh::cli
