CREATE TABLE `snowmint_identity` (
  `id` tinyint(4) NOT NULL,
  `last_loss` bigint(20) NOT NULL,
  `identity` varbinary(2000) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `snowmint_identity` VALUES (1,0,'1,orders-1,31306,/tmp/samples/data/,69586a048a193189');
CREATE TABLE `snowmint_records` (
  `name` varbinary(255) NOT NULL,
  `value` varbinary(4000) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `snowmint_records` VALUES ('#incarnation','69586a048a193189');
INSERT INTO `snowmint_records` VALUES ('#last-created','2026-12-31 07:10:27');
INSERT INTO `snowmint_records` VALUES ('namespaces/-4frders','format=1 serial=1 writer=237edcef72e76c78 drops=0 layout=time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z history=0000000000000000000 0 30000 1798701027957 1,orders-1,31306,/tmp/samples/data/,69586a048a193189');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/0','format=1 serial=2 writer=237edcef72e76c78 void=0 floor=1767225600000 mark=1798701027963 owner=none');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/1','format=1 serial=7 writer=07ec6eeacb8f295f void=0 floor=1767225600000 mark=1798701033855 owner=07ec6eeacb8f295f expiry=1798701033857 holder=21104@orders-1');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/2','format=1 serial=2 writer=b6c319a063c86f8c void=0 floor=1767225600000 mark=1798701031536 owner=none');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/4','format=1 serial=3 writer=0000000000000000 void=0 floor=1798701028007 mark=3966248855551 owner=0000000000000000 expiry=0 holder=the old billing service');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/5','format=1 serial=1 writer=0000000000000000 void=0 floor=1767225600000 mark=3966248855551 owner=0000000000000000 expiry=0 holder=the old billing service');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/6','format=1 serial=2 writer=0000000000000000 void=0 floor=1798701065228 mark=1798701065228 owner=none');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/8','format=1 serial=1 writer=0000000000000000 void=0 floor=1767225600000 mark=3966248855551 owner=0000000000000000 expiry=0 holder=moved to the directory /tmp/snowmint-sample, in move d6e977a3f63829e7');
