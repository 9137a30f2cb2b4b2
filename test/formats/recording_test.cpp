// recording-2.bin is recording-1-8127f14.bin in format 2. Neither sample ever changes.
#include "runtime/common/support/compression.h"
#include "runtime/common/support/fields.h"
#include "runtime/common/support/files.h"
#include "runtime/observers/recording/recording.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <cstring>

namespace kcheck {
namespace {

using nlohmann::json;

constexpr std::string_view first_line = "kcheck recording 2\n";

std::string sample(const char *name) { return read_file(std::filesystem::path(SAMPLES) / name); }

Fields fields_of(std::string_view file) {
  std::uint64_t size = 0;
  std::memcpy(&size, &file[first_line.size()], sizeof size);
  return decode_fields(decompress(file.substr(first_line.size() + sizeof size), size));
}

std::string file_of(const Fields &fields) {
  const std::string all = encode_fields(fields);
  const std::uint64_t size = all.size();
  return std::string(first_line).append(reinterpret_cast<const char *>(&size), sizeof size) +
         compress(all);
}

bool is_struct(const NamedBytes &field) {
  return field.name != "kernel" && field.name != "contents" && field.name != "item";
}

// It fails once a stored member has been renamed, moved or dropped, but not for a new member.
TEST(StoredRecording, KeepsEveryValueUnderItsName) {
  const Fields stored = fields_of(sample("recording-2.bin"));
  for (const char *name : {"recording-1-8127f14.bin", "recording-2.bin"}) {
    const Fields again = fields_of(encode(decode_recording(sample(name))));
    ASSERT_EQ(again.size(), stored.size());
    for (std::size_t at = 0; at < stored.size(); ++at) {
      if (!is_struct(stored[at])) {
        EXPECT_EQ(again[at].bytes, stored[at].bytes) << name << ' ' << stored[at].name;
        continue;
      }
      for (const json &change :
           json::diff(json::from_cbor(stored[at].bytes), json::from_cbor(again[at].bytes)))
        EXPECT_EQ(change["op"], "add") << name << ' ' << stored[at].name << ' ' << change;
    }
  }
}

TEST(StoredRecording, SkipsUnknownFieldsAndDefaultsMissingOnes) {
  Fields fields = fields_of(sample("recording-2.bin"));
  for (NamedBytes &field : fields)
    if (is_struct(field)) {
      json value = json::from_cbor(field.bytes);
      value["a_later_member"] = {1, 2};
      value.erase("notes");
      field.bytes.clear();
      json::to_cbor(value, field.bytes);
    }
  fields.push_back({"a-later-field", "?"});
  const Recording recording = decode_recording(file_of(fields));
  EXPECT_EQ(recording.manifest.kernels.at(0).parameters.at(2).name, "out");
  EXPECT_EQ(recording.group.id, (Triple{1, 0, 0}));
  EXPECT_EQ(recording.objects.at(2).size, 12);
  EXPECT_EQ(recording.findings.at(0).locations.at(0).line, 18);
  EXPECT_TRUE(recording.findings.at(0).notes.empty());
}

} // namespace
} // namespace kcheck
