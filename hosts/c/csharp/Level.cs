using System;
using System.Collections.Generic;
using static Teem.Interop;

namespace Teem
{
    /// <summary>Ground that can be walked on. It can be disposed of once a world has it.</summary>
    public sealed unsafe class Level : IDisposable
    {
        /// <summary>For the calls of <see cref="Native"/>. It stays, and is refused, once this is disposed of.</summary>
        public TeemLevel Id { get; }

        private Level(TeemLevelDefinition definition)
        {
            TeemLevel id;
            Check(Native.teem_level_create(&definition, &id));
            Id = id;
        }

        /// <summary>Reads a mesh, outlines in WKT, or a grid map. Settings start from <see cref="Defaults.Level"/>.</summary>
        public static Level Load(string path, TeemLevelDefinition? settings = null)
        {
            using var pins = new Pins();
            TeemLevelDefinition definition = settings ?? Defaults.Level;
            definition.path = pins.Text(path);
            return new Level(definition);
        }

        /// <summary>Bakes triangles, which wind anticlockwise from outside.</summary>
        public static Level FromTriangles(ReadOnlySpan<TeemVec3> vertices, ReadOnlySpan<uint> indices, TeemLevelDefinition? settings = null)
        {
            using var pins = new Pins();
            TeemLevelDefinition definition = settings ?? Defaults.Level;
            definition.vertices = pins.Copy(vertices, out definition.vertex_count);
            definition.indices = pins.Copy(indices, out definition.index_count);
            return new Level(definition);
        }

        /// <summary>Flat ground inside a polygon, with others cut out.</summary>
        public static Level FromOutline(TeemVec2[] outline, IReadOnlyList<TeemVec2[]> obstacles = null)
        {
            using var pins = new Pins();
            TeemPolygon Polygon(TeemVec2[] points) =>
                new TeemPolygon { points = pins.Copy<TeemVec2>(points, out UIntPtr count), point_count = count };

            var floor = new TeemFloor { outline = Polygon(outline) };
            floor.obstacles = pins.Copy(obstacles, Polygon, out floor.obstacle_count);
            TeemLevelDefinition definition = Defaults.Level;
            definition.floors = pins.Copy<TeemFloor>(new[] { floor }, out definition.floor_count);
            return new Level(definition);
        }

        /// <summary>What was left out of it, or is doubtful in it.</summary>
        public string[] Warnings => Lines((text, capacity, count) => Native.teem_level_warnings(Id, text, capacity, count));

        /// <summary>The corners of the shortest path for a body.</summary>
        public TeemVec3[] Path(TeemVec3 from, TeemVec3 to, float radius = 0.25f) =>
            List<TeemVec3>((points, capacity, count) => Native.teem_level_path(Id, from, to, radius, points, capacity, count));

        /// <summary>Frees it.</summary>
        public void Dispose() => Native.teem_level_destroy(Id);
    }
}
