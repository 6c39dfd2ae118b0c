CREATE VIEW catalog AS
SELECT c.name AS collection, w.path, a.name AS artist, w.qualifier, w.artist_text, w.title, w.date,
       w.year, w.style, w.genre, s.split, w.status, w.error, w.sha256, w.extra
FROM works w
JOIN collections c ON c.id = w.collection_id
LEFT JOIN artists a ON a.id = w.artist_id
LEFT JOIN splits s ON s.sha256 = w.sha256
WHERE w.status <> 'removed';

CREATE VIEW artist_counts AS
SELECT artist, count(*) AS works, count(sha256) AS with_image
FROM catalog
WHERE artist IS NOT NULL AND qualifier IS NULL
GROUP BY artist;

CREATE VIEW suggestions AS
SELECT r.id AS run, r.folder, 'v' || r.version AS model, r.finished_at, a.path, a.sha256, a.verdict,
       a.artist, a.shortlist, a.candidate_1, a.probability_1, a.copy_of, a.remoteness, a.error
FROM attributions a
JOIN attribution_runs r ON r.id = a.run_id
WHERE r.finished_at IS NOT NULL;
