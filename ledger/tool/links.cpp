#include "tool/links.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tool/keys.hpp"

namespace opledger {
namespace {

std::optional<OutcomeLink> read_outcome_link(const Field& field) {
  if (!field) return std::nullopt;
  field.allow_only(config_keys::outcome_link);
  return OutcomeLink{field.required("tool").text(), call_template(field.required("outcome_id"))};
}

UndoCall read_undo(const Field& field) {
  field.allow_only(config_keys::undo);
  const Field arguments = field.required("arguments");
  if (!arguments.json().is("${args}")) (void)arguments.entries();
  // They are stored, as any call's are.
  for_each_reference(arguments, [](const Reference& reference, const Field& place) {
    const std::string& name = reference.name;
    if (!reference.is_of_call() && !name.starts_with("outcome.") && !contains({"args", "op.id", "op.outcome_id"}, name))
      place.refuse("may refer only to ${args.…}, ${context.…}, ${outcome.…}, ${op.id} and ${op.outcome_id}.");
  });
  return {field.required("tool").text(), JsonTemplate(arguments, Template::Reach::record)};
}

Expiry read_expiry(const Field& field) {
  if (field.json().string().starts_with('/')) return {.pointer = field.json_pointer()};
  if (!parse_duration(field.json().string()))
    field.refuse("must be a duration such as 15m, or a pointer to the expiry in the result such as /expires_at.");
  return {.span = positive_duration(field)};
}

void check_undo_arguments(const Field& arguments, const Tool& undoer) {
  if (!arguments.json().is_object()) return;
  const auto names = undoer.parameters.property_names();
  for (const auto& [name, value] : arguments.entries()) {
    if (!names.empty() && !contains(names, name))
      value.refuse(concat("is not a parameter of ", undoer.name, ". The nearest is \"", nearest(name, names), "\"."));
  }
  for (const auto& name : undoer.parameters.source()["required"].items()) {
    if (arguments.json().find(name.string()) == nullptr && undoer.parameters.default_of(name.string()).is_null())
      arguments.refuse(concat("lacks ", name.string(), ", which ", undoer.name, " requires."));
  }
}

}  // namespace

void read_links(Tool& tool, const Field& declaration) {
  tool.undoes = read_outcome_link(declaration["undoes"]);
  tool.confirms = read_outcome_link(declaration["confirms"]);
  if (declaration["undo"]) tool.undo = read_undo(declaration["undo"]);
  if (declaration["hold"]) tool.hold = read_expiry(declaration["hold"]);
  for (const std::string_view key : {"undo", "hold", "confirms", "each"}) {
    if (tool.read_only && declaration[key]) declaration[key].refuse("is for writes, and this tool is read_only.");
  }
}

void read_each(Tool& tool, const Field& declaration) {
  const Field each = declaration["each"];
  if (!each) return;
  if (tool.wrapped) each.refuse("is not for a wrapped tool. Declare one under `tools`, with `send: {mcp: …}`.");
  if (tool.needs_caller) each.refuse("cannot stand beside `needs_caller`, since items run in the background.");
  tool.each = each.text();
  Json schema = tool.parameters.source();
  const Json list = schema["properties"][tool.each];
  if (!list["type"].is("array") || !list["prefixItems"].is_null() || list["items"].is_array())
    each.refuse("must name a parameter with `type: array`, whose items are all of one kind.");
  const std::string pointer = child_pointer("", tool.each);
  const auto is_of_item = [&](const std::string& part) { return part == pointer || part.starts_with(pointer + '/'); };
  if (!tool.identity.empty() && std::none_of(tool.identity.begin(), tool.identity.end(), is_of_item))
    declaration["identity"].refuse(
        concat("must include ", tool.each, ", or all of a list's items would be one write."));
  if (contains(tool.ignore, pointer))
    declaration["ignore"].refuse(concat("names ", tool.each, ", so all of a list's items would be one write."));
  schema.find("properties")->set(tool.each, list["items"].is_null() ? Json::object() : list["items"]);
  tool.list_parameters = std::exchange(tool.parameters, Schema(Field(schema, declaration["parameters"].pointer())));
}

void check_links(const Tool& tool, const Field& declaration, const std::function<const Tool*(const Field&)>& find) {
  if (tool.undoes) (void)find(declaration["undoes"]["tool"]);
  if (const Tool* held = tool.confirms ? find(declaration["confirms"]["tool"]) : nullptr) {
    if (!held->hold) declaration["confirms"]["tool"].refuse("names a tool that has no `hold`.");
    if (!held->declaration["send"]["http"].is_null() && held->declaration["outcome"]["id"].is_null())
      declaration["confirms"]["tool"].refuse("names a tool that has no `outcome.id`, so no confirm could name a hold.");
  }
  const Tool* undoer = tool.undo ? find(declaration["undo"]["tool"]) : nullptr;
  if (undoer == nullptr) return;
  if (undoer->read_only) declaration["undo"]["tool"].refuse("names a tool that is read_only.");
  if (undoer->needs_caller)
    declaration["undo"]["tool"].refuse("names a tool that needs a caller, and an undo has none.");
  if (undoer->hold) declaration["undo"]["tool"].refuse("names a tool that has a `hold`, so the undo would lapse too.");
  check_undo_arguments(declaration["undo"]["arguments"], *undoer);
}

}  // namespace opledger
