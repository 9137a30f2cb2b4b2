// Structs as CBOR, which unlike JSON carries a source's bytes whatever their encoding.
//
// KCHECK_FIELDS lists a struct's members once, for two layouts: by name, and by position, which is
// several times faster to read. Reading takes either. It skips the fields that it does not know,
// and a member that the data lacks keeps its default. Stored files use both layouts, so a listed
// member must keep its name and its place.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <variant>

namespace kcheck {

// The type of the document selects the layout.
using ByName = nlohmann::json;
using ByPosition = nlohmann::ordered_json;

template <typename Layout>
std::string to_cbor(const auto &value) {
  std::string bytes;
  Layout::to_cbor(Layout(value), bytes);
  return bytes;
}

inline void write_field(ByName &out, const char *name, const auto &member) { out[name] = member; }
inline void write_field(ByPosition &out, const char * /*name*/, const auto &member) {
  out.emplace_back(member);
}

inline void read_field(const nlohmann::json &in, const char *name, std::size_t place,
                       auto &member) {
  if (in.is_object() ? in.contains(name) : place < in.size())
    (in.is_object() ? in.at(name) : in.at(place)).get_to(member);
}

} // namespace kcheck

#define KCHECK_WRITE_FIELD(field) write_field(out, #field, value.field);
#define KCHECK_READ_FIELD(field) read_field(in, #field, place++, value.field);
#define KCHECK_FIELDS(Struct, ...)                                                                 \
  void to_json(auto &out, const Struct &value) {                                                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KCHECK_WRITE_FIELD, __VA_ARGS__))                     \
  }                                                                                                \
  inline void from_json(const nlohmann::json &in, Struct &value) {                                 \
    std::size_t place = 0;                                                                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KCHECK_READ_FIELD, __VA_ARGS__))                      \
  }

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(auto &out, const std::optional<T> &value) {
    if (value)
      out = *value;
  }
  static void from_json(const json &in, std::optional<T> &value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

// The index of the alternative, then its value.
template <typename... Alternatives>
struct nlohmann::adl_serializer<std::variant<Alternatives...>> {
  using Variant = std::variant<Alternatives...>;

  static void to_json(json &out, const Variant &value) {
    std::visit([&](const auto &held) { out = json::array({value.index(), held}); }, value);
  }
  static void from_json(const json &in, Variant &value) {
    const std::array<Variant, sizeof...(Alternatives)> blanks{Alternatives{}...};
    value = blanks.at(in.at(0).get<std::size_t>());
    std::visit([&](auto &held) { in.at(1).get_to(held); }, value);
  }
};
