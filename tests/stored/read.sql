SELECT * FROM db.version_1 ORDER BY id;
SELECT * FROM db.version_2 ORDER BY id;
SELECT * FROM db.version_2 VERSION AS OF 'first' ORDER BY id;
SELECT * FROM db.version_2 VERSION AS OF 'audit' ORDER BY id;
SELECT *, _row_id, _last_updated_sequence_number FROM db.version_3 ORDER BY id;
SELECT * FROM db.priced ORDER BY id;
SELECT * FROM db.streamed;
