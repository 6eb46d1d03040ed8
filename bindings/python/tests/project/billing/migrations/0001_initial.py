from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    key = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
    operations = [migrations.CreateModel("Invoice", [("id", key), ("created", models.DateTimeField())])]
