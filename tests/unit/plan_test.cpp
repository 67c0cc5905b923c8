// Seeded mutations of what the trusted part parses: routes, image URLs and targets.yaml.
#include "common/plan/plan.hpp"

#include <gtest/gtest.h>

#include <random>

#include "common/plan/image_url.hpp"
#include "common/writes/writes.hpp"

namespace rh::plan {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
  const std::vector<std::string> pieces{"/",
                                        "..",
                                        "/../",
                                        "%2e",
                                        "%2F",
                                        "?",
                                        "#",
                                        "@",
                                        ":",
                                        "\\",
                                        "\r\n",
                                        " ",
                                        "\t",
                                        "\x1b",
                                        "\xff",
                                        "2",
                                        "[",
                                        "]",
                                        "{",
                                        "\"",
                                        "- ",
                                        "&a ",
                                        "*a",
                                        ",",
                                        "\n",
                                        ";",
                                        ".",
                                        "Node1",
                                        std::string(1, '\0')};
  for (auto edits = random() % 3 + 1; edits > 0; --edits) {
    text.replace(random() % (text.size() + 1), random() % 3,
                 random() % 4 == 0 ? "" : pieces[random() % pieces.size()]);
  }
  return text;
}

TEST(Plan, NoChangeToAPathPassesForANamedSystem) {
  const targets::Target target{
      .name = "a", .redfish = Origin::parse("h"), .allow = {WriteClass::power}, .system = "Node0"};
  const std::string good = "/redfish/v1/Systems/Node0/Actions/ComputerSystem.Reset";
  Plan plan{{.target = "a", .action = Action::off}, {.path = good, .variant = "GracefulShutdown"}};
  ASSERT_TRUE(check(plan, target, Mode::local));
  std::mt19937 random(3);
  for (int i = 0; i < 5000; ++i) {
    plan.choices.path = mutated(good, random);
    ASSERT_EQ(static_cast<bool>(check(plan, target, Mode::local)),
              plan.choices.path == good || plan.choices.path == good + "/")
        << plan.choices.path;
  }
}

TEST(Plan, NoWordServesTwoActionsOfOneClassAndNoneIsAToggle) {
  for (const WriteClass write_class : {WriteClass::power, WriteClass::boot}) {
    std::set<std::string> words{"PushPowerButton"};
    for (const Action action : actions_of(write_class)) {
      for (const std::string& word : variants_of(action)) EXPECT_TRUE(words.insert(word).second) << word;
    }
  }
}

TEST(Plan, WhatIsShownIsTheRequestAndSurvivesItsJson) {
  using Credentials = CheckedPlan::Credentials;
  const targets::Target target{.name = "a", .redfish = Origin::parse("h"), .allow = parse_classes({"all"})};
  for (const Action action : values_of<Action>()) {
    const RedfishForm& form = spec_of(action).redfish;
    std::string path = "/redfish/v1";
    for (const std::string& step :
         text::split(text::split(form.post_to.empty() ? form.or_patch : form.post_to, ' ')[0], '/'))
      path += "/" + (step.starts_with('{') ? "1" : text::split(step, '|')[0]);
    const Plan plan{
        {.target = "a", .action = action, .image = takes_image(action) ? "https://u:hush@h/x.iso" : ""},
        {.path = path, .variant = variants_of(action)[0], .send_protocol = true}};
    const auto shown =
        std::get<HttpRequest>(check(plan, target, Mode::local).or_throw().request(Credentials::masked));
    const Plan received = json::parse_as<Plan>(json::encode(plan).dump()).or_throw();
    const auto sent =
        std::get<HttpRequest>(check(received, target, Mode::local).or_throw().request(Credentials::included));
    EXPECT_EQ(std::pair(shown.method, shown.path), std::pair(sent.method, sent.path));
    EXPECT_EQ(shown.body.dump(), text::replace_all(sent.body.dump(), "u:hush", "***"));
    EXPECT_EQ(shown.body == sent.body, !takes_image(action));
  }
}

TEST(ImageUrl, AnAllowedUrlIsShownWithItsTrueHostAndNoPassword) {
  const ImageUrl folder = ImageUrl::parse("https://images.example.net/ok/").or_throw();
  std::mt19937 random(4);
  int allowed = 0;
  for (int i = 0; i < 20000; ++i) {
    const std::string url = mutated("https://user:hush@images.example.net/ok/sub/image.iso", random);
    const Result<ImageUrl> image = ImageUrl::parse(url);
    if (!image || !image->is_under(folder)) continue;
    ++allowed;
    const std::string shown = shown_image(url);
    ASSERT_TRUE(shown.starts_with("https://***@images.example.net/ok")) << url;
    ASSERT_EQ(shown.find("hush"), std::string::npos) << url;
    ASSERT_EQ(shown.find("/../"), std::string::npos) << url;
  }
  EXPECT_GT(allowed, 1000);
}

TEST(Targets, AnyEditGivesAFleetOrAMessageWithTheLine) {
  const std::string good =
      "defaults: {username: u, password_env: P}\ntargets:\n  - name: db-[01-02]\n    redfish: "
      "https://h[1-2]\n"
      "    allow: [power]\n    timeout: 5s\n    control:\n      username: c\n      password_file: /p\n";
  std::mt19937 random(5);
  for (int i = 0; i < 1500; ++i) {
    const std::string text = mutated(good, random);
    const auto fleet = attempt([&] { return targets::Fleet::parse(text, "t", Mode::system); });
    if (fleet) continue;
    const std::string& message = fleet.error().message();
    ASSERT_TRUE(message.starts_with("t:") && std::isdigit(message[2]) != 0 &&
                text::printable(message) == message)
        << message << "\n"
        << text;
  }
}

// Otherwise `power a b`, which reads two targets, would become a write to `a`.
TEST(Actions, NoTargetCanBeNamedLikeAnActionThatFollowsItsName) {
  const auto can_name_a_target = [](const std::string& word) {
    return bool(attempt([&] {
      return targets::Fleet::parse(fmt::format("targets: [{{name: '{}', redfish: h}}]", word), "",
                                   Mode::local);
    }));
  };
  EXPECT_TRUE(can_name_a_target("pxe"));
  for (const WriteClass write_class : values_of<WriteClass>()) {
    if (actions_of(write_class).size() == 1 || !writes::offer_of(write_class).action_flag.name.empty())
      continue;
    for (const std::string& word : action_names(write_class)) EXPECT_FALSE(can_name_a_target(word)) << word;
  }
}

}  // namespace
}  // namespace rh::plan
