// Which TPU slices exist. `tfgen validate` asks this file too.
local values = import 'values.libsonnet';

local cubeEdge = 4;

local isEdge(text) = text != '' && text[0] != '0' && std.length(text) <= 4 && std.stripChars(text, '0123456789') == '';

{
  // The ways to spread a slice's chips over hosts, as [{ hosts, chipsPerHost }] with the fewest
  // hosts first. There are none if the slice does not exist.
  //   generation: an entry of tables/tpu.json.
  layouts(generation, topology)::
    local parts = std.split(topology, 'x'), cubes = generation.cubes;
    local edges = if values.every(std.map(isEdge, parts)) then std.map(std.parseInt, parts) else [];
    local chips = std.foldl(function(product, edge) product * edge, edges, 1);
    local isMadeOfCubes =
      cubes != null && std.length(edges) == 3
      && values.every([edge % cubeEdge == 0 for edge in edges])
      && chips <= cubes.maxChips
      && (edges == std.sort(edges) || !cubes.ordered);
    local sizes = if isMadeOfCubes then [cubes.chipsPerHost] else values.get(generation.topologies, topology, []);
    [{ hosts: chips / size, chipsPerHost: size } for size in sizes],
}
