//! A straight wall is cut into many pieces near a door. This joins them again.

use glam::Vec2;

use super::Walkable;
use super::adjacency::Side;

/// Metres by which a wall may stray from the line of its pieces so far, and still be straight.
const STRAIGHT: f32 = 0.005;
/// The most pieces that are joined on each side, and the most triangles round one point.
const MOST_PIECES: usize = 256;
const MOST_FAN: usize = 64;
/// What to add to an edge's index for the edge after it, and for the one before.
const FORWARD: usize = 1;
const BACKWARD: usize = 2;

impl Walkable<'_> {
    /// The ends of the straight wall that an edge is a piece of.
    pub(crate) fn straight_wall(&self, piece: Side) -> [Vec2; 2] {
        let [from, to] = self.edge(piece.0, piece.1);
        let end = self.end_of_wall(piece, [from, to], FORWARD);
        [self.end_of_wall(piece, [end, from], BACKWARD), end]
    }

    /// How far a wall goes straight on from the second of two points.
    fn end_of_wall(&self, mut piece: Side, [start, mut end]: [Vec2; 2], turn: usize) -> Vec2 {
        for _ in 0..MOST_PIECES {
            let Some(next) = self.next_piece(piece, turn) else { break };
            let [first, second] = self.edge(next.0, next.1);
            let further = if turn == FORWARD { second } else { first };
            let along = (end - start).normalize_or_zero();
            if along.dot(further - end) <= 0.0 || along.perp_dot(further - end).abs() > STRAIGHT {
                break;
            }
            piece = next;
            end = further;
        }
        end
    }

    /// Goes round the point at one end of a piece, to the next piece that meets it there.
    fn next_piece(&self, mut side: Side, turn: usize) -> Option<Side> {
        for _ in 0..MOST_FAN {
            let triangle = side.0;
            let edge = (side.1 + turn) % 3;
            match self.across(triangle, edge) {
                Some(beyond) => side = beyond,
                None => return Some((triangle, edge)),
            }
        }
        None
    }
}
